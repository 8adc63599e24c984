/* The snapshots to browse: those that were named, and those of a directory as it fills. Of one
 * process at a time, the first is the base of the last. */
#ifndef ANALYZER_BROWSE_FEED_H
#define ANALYZER_BROWSE_FEED_H

#include "analyzer/analysis/process/series.h"
#include "common/intern.h"
#include "schema/read/directory.h"

struct feed {
    vec_files named;       /* files and directories */
    const char *base_path; /* borrowed; NULL unless it was given */
    bool is_live;          /* there is a directory */
    vec_files tried;
    struct intern_table versions; /* for each of those: its name, size and time */
    struct intern_table taken;    /* the names of those that are snapshots */
    vec_sketches sketches;        /* of those that could be opened */
    size_t processes;
    int64_t pid; /* of the one that is chosen, or 0 */
    struct routes routes;
    /* These stay open, so --keep may delete their files. */
    struct snapshot *base;
    struct snapshot *last;
};

/* Takes in the files that are new. Fails on the first that is no snapshot, and won't try that
 * again until it changes. */
bool feed_look(struct feed *feed, struct error *error);
/* True if feed_advance has something newer, or something of another process. */
bool feed_has_news(struct feed *feed);
/* Chooses the next process. */
void feed_switch(struct feed *feed);
/* Opens the latest snapshot, and closes those that it replaces. If it fails, they stay. */
bool feed_advance(struct feed *feed, struct error *error);
void feed_free(struct feed *feed);

#endif
