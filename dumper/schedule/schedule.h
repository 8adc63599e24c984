/* What the ways of making several dumps have in common. They decide when, of whom and into which
 * file; their caller makes each dump and tells the user of it. */
#ifndef DUMPER_SCHEDULE_SCHEDULE_H
#define DUMPER_SCHEDULE_SCHEDULE_H

#include "dumper/pipeline/dump.h"

/* One of the dumps. */
struct turn {
    struct process *process;
    const char *path;
    bool ends_series;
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
/* Appends the directory, ready for a file's name. */
void schedule_start_path(const struct schedule *schedule, struct text *path);

#endif
