/* What the ways of making several dumps have in common. They decide when, of whom and into which
 * file; their caller makes each dump and tells the user of it. */
#ifndef DUMPER_SCHEDULE_SCHEDULE_H
#define DUMPER_SCHEDULE_SCHEDULE_H

#include "dumper/pipeline/dump.h"
#include "schema/facts.h"

/* One of the dumps. */
struct turn {
    struct process *process;
    const char *path;
    bool ends_series;
    /* As in a dump_request. */
    const char *trigger;
    struct proxy *proxy;
    const struct dump_keeper *keeper;
};

struct schedule {
    const struct dump_settings *settings;
    const char *directory;
    /* Called in a process of its own, as isolate.h describes. */
    bool (*dump)(const void *context, struct turn turn, struct error *error);
    const void *context;
};

/* Makes the directory, unless it exists. */
bool schedule_make_directory(const struct schedule *schedule, struct error *error);
/* The same, and checks that files can be written there. */
bool schedule_check_directory(const struct schedule *schedule, struct error *error);

/* Of its files, without the dot. */
static inline const char *schedule_suffix(const struct schedule *schedule)
{
    return schedule->settings->capture_only ? "core" : "db";
}

#endif
