/* The holders that are no objects: threads, libraries, and the C memory that is nobody's. */
#ifndef DUMPER_DERIVE_OUTSIDERS_H
#define DUMPER_DERIVE_OUTSIDERS_H

#include "schema/heap.h"

struct outsiders {
    VEC(struct holder) holders;
    struct map attached; /* as in struct holder_input */
};

/* Also gives the heap's threads and libraries their holders. It needs the retained sizes. */
void outsiders_find(struct outsiders *outsiders, struct heap *heap, const uint8_t *traits);
void outsiders_free(struct outsiders *outsiders);

#endif
