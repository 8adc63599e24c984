/* Settling what C types' __sizeof__ methods claim. Some count memory that other objects own too,
 * as a slice counts its array's, and no byte may be counted twice. */
#ifndef DUMPER_ACCOUNTING_CLAIMS_H
#define DUMPER_ACCOUNTING_CLAIMS_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/build.h"

/* Adds to each claimant's size as much of its claim as it has memory to show for that no other
 * object has counted, and marks that memory as owned. It sorts the claims. */
void claims_settle(struct inventory *inventory, const struct blocks *blocks,
                   const struct runtime_state *state, vec_size_claim *claims, struct heap *heap);

#endif
