/* The files of one run in its directory: their names, and which of them stay. No other file is ever
 * removed, not even an earlier run's. */
#ifndef DUMPER_SCHEDULE_SHELF_H
#define DUMPER_SCHEDULE_SHELF_H

#include <sys/types.h>

#include "common/text.h"

enum occasion {
    OCCASION_SERIES,
    OCCASION_LEVEL,
    OCCASION_PEAK,
};

/* A file, or one to be. */
struct entry {
    pid_t pid;
    double process;  /* equal only for one process's */
    uint64_t number; /* among those */
    enum occasion occasion;
    uint64_t rss;
    bool is_peak; /* with --at-peak, no earlier copy of the process was higher */
};

struct shelf {
    const char *directory; /* borrowed, as is the next */
    const char *suffix;
    uint64_t keep;             /* the most files, or 0 for any number */
    VEC(struct entry) entries; /* the oldest first */
    /* Removing a big file can take a second, and so is left to a child. These are at it. */
    vec_u32 removers;
};

/* The highest number that the process's files have in the directory, or 0. In a container each run
 * may have the same id, and numbers on. */
uint64_t shelf_last_number(const struct shelf *shelf, pid_t pid);
void shelf_append_path(const struct shelf *shelf, const struct entry *entry, struct text *path);
/* Appends a pattern for a shell that matches the names of a process's snapshots. */
void shelf_append_pattern(pid_t pid, struct text *pattern);

/* True if `earlier` was only for a peak, and `later` is of a higher one. */
bool entry_supersedes(const struct entry *later, const struct entry *earlier);
/* Takes in a file that has been written. It removes what is superseded, and then what is beyond
 * `keep`: the oldest of a series, or the lowest in RSS of the others, down to one of each. */
void shelf_add(struct shelf *shelf, struct entry entry);
/* For a child that has been reaped, which need not be a remover. */
void shelf_note_exit(struct shelf *shelf, pid_t pid);
/* Waits for the removers. */
void shelf_settle(struct shelf *shelf);
/* The one with the highest RSS, or NULL. */
const struct entry *shelf_highest(const struct shelf *shelf);
void shelf_free(struct shelf *shelf);

#endif
