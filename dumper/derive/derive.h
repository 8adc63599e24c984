/* What is worked out from a heap's graph, with no need of the image: best paths, garbage,
 * dominators, retained sizes, totals and holders. */
#ifndef DUMPER_DERIVE_DERIVE_H
#define DUMPER_DERIVE_DERIVE_H

#include "schema/heap.h"

/* Fills in all of those. `traits` has each type's enum node_trait. */
void derive_from_graph(struct heap *heap, const uint8_t *traits);

#endif
