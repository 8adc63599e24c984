/* Giving containers that were caught in the middle of a change their items back. While a list is
 * sorted, or any container moves to a larger table, only the C variables of the thread that does it
 * lead to the items. They would be blamed on C code, and a diff would call that a leak. */
#ifndef DUMPER_DISCOVER_UNSETTLED_H
#define DUMPER_DISCOVER_UNSETTLED_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/build.h"

struct unsettled_input {
    struct inventory *inventory;
    const struct blocks *blocks;
    struct decoding *decoding; /* the one that built the heap */
    struct heap *heap;
    int32_t *surplus;  /* by object: what its count has beyond the references found so far */
    vec_edge *guessed; /* where the references go */
};

/* Also corrects their lengths and sizes. Returns false if the items of one can't be found, or can't
 * be told from others; that one is left empty. */
bool unsettled_restore(struct unsettled_input input, const vec_u32 *containers);

/* In unsettled_note.c, for when all else has been explained. Marks the heap as partial if many
 * bytes are left to C code though they are a container's: one that wasn't restored, or one that is
 * being cleared or freed, and so has let go of its table for good. */
void unsettled_note(struct unsettled_input input, bool all_are_restored);

#endif
