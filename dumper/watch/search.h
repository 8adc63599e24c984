/* Looking through a running process for its containers, by their headers. That needs no pause, and
 * finds those that the collector doesn't track. It reads only what is in memory, a little at a
 * time.
 */
#ifndef DUMPER_WATCH_SEARCH_H
#define DUMPER_WATCH_SEARCH_H

#include "dumper/watch/prospects.h"
#include "dumper/watch/watcher.h"

/* A zeroed one is at the start. */
struct container_search {
    uint64_t next;      /* the address to go on from */
    vec_prospect found; /* the longest */
    int64_t shortest;   /* that can still be among those */
    struct map kinds;   /* of the words that were looked up as types */
    uint8_t *bytes;
};

/* Returns true when it has come to the end, and `found` is complete. */
bool container_search_step(struct container_search *search, struct watcher *watcher);
/* Leaves it at the start again. */
void container_search_free(struct container_search *search);

/* Where objects of a type have their length. Returns false if they are no containers. */
bool container_find_length(const struct python *python, uint64_t type, struct header_count *length);

#endif
