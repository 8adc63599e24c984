/* Totals by type, module and generation. */
#ifndef DUMPER_DERIVE_TOTALS_H
#define DUMPER_DERIVE_TOTALS_H

#include "schema/heap.h"

/* Adds the strings that totals_record needs, so that it can run beside what reads the strings. */
void totals_name_generations(struct heap *heap);
/* Needs the dominators sorted by subtree. */
void totals_record(struct heap *heap, const uint32_t *subtree_length);

#endif
