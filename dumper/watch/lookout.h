/* Keeps the prospects up to date: searches the process for containers now and then, and reads their
 * lengths in between. It costs the target nothing, and takes a share of our own time. */
#ifndef DUMPER_WATCH_LOOKOUT_H
#define DUMPER_WATCH_LOOKOUT_H

#include "dumper/watch/search.h"

struct lookout {
    struct watcher *watcher;
    struct prospects prospects;
    struct container_search search;
    struct allowance searches;
    double next_search;
    struct allowance polls;
    double next_poll;
    size_t polled; /* in the present round */
    bool has_searched;
};

/* With an `object`, there is only that: its length if it has one, and its reference count if it has
 * none or if that rises. It fails if nothing of it can be watched. The caller frees the lookout
 * either way. */
bool lookout_open(struct lookout *lookout, struct watcher *watcher, uint64_t object,
                  struct error *error);
/* Does a millisecond's work or so, if any is due. Returns false if none was. */
bool lookout_step(struct lookout *lookout);
/* Reads one's counter now. Returns false, and marks it, if the object is gone. */
bool lookout_poll(const struct lookout *lookout, struct prospect *prospect);
void lookout_free(struct lookout *lookout);

#endif
