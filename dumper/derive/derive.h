/* What is worked out from a heap's graph, once the image is released: best paths, garbage,
 * dominators, retained sizes, totals, holders and waste. */
#ifndef DUMPER_DERIVE_DERIVE_H
#define DUMPER_DERIVE_DERIVE_H

#include "schema/heap.h"

void derive_all(struct heap *heap);

/* In totals.c. The first needs the dominators sorted by subtree, and the others the holders. */
void derive_totals(struct heap *heap, const uint32_t *subtree_length);
/* Adds the strings that derive_totals needs, so that it can run beside what reads the strings. */
void derive_name_generations(struct heap *heap);
void derive_waste(struct heap *heap);
void derive_survivors(struct heap *heap);

#endif
