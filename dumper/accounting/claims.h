/* Settling what the standard library's __sizeof__ methods claim. They are known to count only what
 * the object owns. Other types' may count memory that other objects own too, as a slice counts its
 * array's, and must wait until the pieces have their owners. */
#ifndef DUMPER_ACCOUNTING_CLAIMS_H
#define DUMPER_ACCOUNTING_CLAIMS_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/build.h"

/* Adds each of those claims to its object's size, marks blocks for it as owned, and takes it off
 * the list. */
void claims_settle_trusted(struct inventory *inventory, const struct blocks *blocks,
                           const struct runtime_state *state, vec_size_claim *claims,
                           struct heap *heap);

#endif
