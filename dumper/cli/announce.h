/* Telling the user that a snapshot is finished. */
#ifndef DUMPER_CLI_ANNOUNCE_H
#define DUMPER_CLI_ANNOUNCE_H

#include "dumper/cli/options.h"

struct announcement {
    const char *path;
    const struct dump_result *result;
    const char *hint;    /* whole lines, or "" */
    const char *next;    /* the command to try, or "" */
    const char *trigger; /* NULL for a core */
};

/* Prints the closing line, or its JSON, and any notes and warnings. */
void announce_snapshot(const struct options *options, struct announcement announcement);

/* These append the usual next step: for one file, and for a process's series. */
void announce_step_for_file(const struct options *options, const char *path, struct text *next);
void announce_step_for_series(const struct options *options, pid_t pid, struct text *next);

#endif
