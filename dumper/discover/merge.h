/* Merging what replay reported about an object into what its decoder found. */
#ifndef DUMPER_DISCOVER_MERGE_H
#define DUMPER_DISCOVER_MERGE_H

#include "dumper/decode/decode.h"
#include "dumper/discover/inventory.h"
#include "dumper/replay/replay.h"

struct merger {
    const struct inventory *inventory;
    const vec_u64 *visited; /* where the replayed objects have their references */
    /* During a call, one of these has how often each id is among the decoder's references. */
    struct map few;
    uint32_t *many;
    vec_u64 extra;
};

struct merge_result {
    uint64_t wild;      /* reported pointers that are no objects */
    uint64_t missing;   /* references that the decoder lacks */
    uint64_t unvisited; /* references that the decoder took the collector to see, and it doesn't */
};

void merger_init(struct merger *merger, const struct inventory *inventory, const vec_u64 *visited);
void merger_free(struct merger *merger);

/* If the type needs replay, adds the missing references to the decoding, with the best labels that
 * can be found, and marks as hidden just those that weren't visited. Otherwise it only compares. */
struct merge_result merge_replayed(struct merger *merger, struct decoding *decoding,
                                   const struct replayed *replayed);

#endif
