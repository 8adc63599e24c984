/* Duplicates, and containers that are empty or too large, by holder. */
#ifndef DUMPER_DERIVE_WASTE_H
#define DUMPER_DERIVE_WASTE_H

#include "schema/heap.h"

/* Needs the heap's holders. `traits` has each type's enum node_trait, and `spare` the bytes that
 * each object could gain. */
void waste_record(struct heap *heap, const uint8_t *traits, const uint32_t *spare);

#endif
