/* --watch: who grows the containers that are growing, and who makes the objects that last. */
#ifndef DUMPER_WATCH_WATCH_H
#define DUMPER_WATCH_WATCH_H

#include "dumper/watch/observations.h"
#include "dumper/watch/watcher.h"

struct watch_request {
    double seconds;
    uint64_t object;  /* 0 to find the growing containers */
    int interruption; /* the watch ends early when this is readable; it may be -1 */
    /* Called once all is set, so that no write or collection after it is missed. */
    void (*begin)(const void *context, pid_t pid);
    const void *context;
};

/* Fails if it can't start, or the process ends. The observations start zeroed, and the caller frees
 * them either way. */
bool watch_run(const struct watch_request *request, struct watcher *watcher,
               struct observations *observations, struct error *error);

#endif
