/* Which threads are one cause. Threads that run one function are a crew, wherever each is just now.
 * So are those that were started together: a pool's workers and its handlers run different
 * functions, but each pool's have that pool's queue among their variables. */
#ifndef DUMPER_DERIVE_CREWS_H
#define DUMPER_DERIVE_CREWS_H

#include "schema/heap.h"

struct crew_member {
    /* Details of frames, or 0 for a thread that has none. Both pass over threading.py if they can.
     */
    uint32_t entry;
    uint32_t waits_at;
    uint32_t twin;   /* the first thread with an equal stack */
    uint32_t leader; /* the first of those that run the crew's commonest function */
};

/* One for each of the heap's threads. The caller frees them. */
struct crew_member *crews_find(const struct heap *heap, const uint8_t *traits);

#endif
