/* --gc-profile: each run of the main interpreter's cycle collector, and what it found.
 *
 * A watchpoint on the collector's `collecting` gives the times and the statistics. The garbage is
 * in a list on the collector's stack when it reads its `debug` flags, so a watchpoint on those
 * finds that moment. They are read again for each object, so a breakpoint at the place takes over.
 */
#ifndef DUMPER_WATCH_COLLECTIONS_H
#define DUMPER_WATCH_COLLECTIONS_H

#include "dumper/watch/watch.h"

struct garbage_count {
    const char *type; /* escaped */
    uint64_t count;
};

/* For sorting: the most numerous first. */
int garbage_count_compare(const void *first, const void *second);

struct collection {
    uint64_t epoch; /* the process's collections so far, this one included */
    double time;    /* of its start, in seconds since 1970 */
    double duration;
    unsigned generation;
    uint64_t collected;
    bool has_types;                     /* its garbage was counted, or it had none */
    bool is_cut;                        /* but not all of it */
    const struct garbage_count *counts; /* the most numerous first */
    size_t count;
};

struct collection_listener {
    void (*take)(void *context, const struct collection *collection);
    /* Called between collections, every few milliseconds. It returns false to end the profile. */
    bool (*rest)(void *context);
    void *context;
};

struct profile_outcome {
    double seconds;
    double cost;     /* the seconds that the hits took from the target */
    uint64_t missed; /* collections that came too fast for the budget */
    bool has_types;  /* in this build */
    bool has_others; /* interpreters, which were not followed */
};

/* The request has no object. Fails only as watcher_check does. */
bool collections_follow(const struct watch_request *request, struct watcher *watcher,
                        const struct collection_listener *listener, struct profile_outcome *outcome,
                        struct error *error);

#endif
