/* The audit of reference counts. What an object's count has beyond the references found is held by
 * C code. Pointers that would explain some of that become guessed references, and an object that
 * still has a surplus is a root, as it is for CPython's own collector. */
#ifndef DUMPER_DISCOVER_AUDIT_H
#define DUMPER_DISCOVER_AUDIT_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/build.h"

struct audit_input {
    struct inventory *inventory; /* it may gain an owned block */
    const struct runtime_state *state;
    const struct blocks *blocks;
    const struct build_output *built;
};

struct audit;

/* Counts the references that are known, and guesses at those in objects' own fields. Adds the
 * heap's frames, and needs its threads. `decoding` is the one that built the heap. */
struct audit *audit_start(struct audit_input input, struct decoding *decoding, struct heap *heap);
/* By object: what its count has beyond the references so far. */
const int32_t *audit_surplus(const struct audit *audit);
/* Explains one of the target's references, if it has a surplus, by a pointer that all of `sources`
 * lead to. */
void audit_guess(struct audit *audit, const vec_u32 *sources, uint32_t target);
/* Adds all the heap's roots and the guessed references, and frees the audit. */
void audit_finish(struct audit *audit);

#endif
