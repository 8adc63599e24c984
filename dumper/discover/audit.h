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

/* Adds all the heap's roots, its frames and the guessed references. Needs the heap's threads.
 * `decoding` is the one that built the heap. */
void audit_references(struct audit_input input, struct decoding *decoding, struct heap *heap);

#endif
