/* Objects' values, and duplicates among them. The only other text of the target's that reaches a
 * snapshot is names, through decode/labels.h, and with --values the keys of dicts. */
#ifndef DUMPER_DISCOVER_CONTENTS_H
#define DUMPER_DISCOVER_CONTENTS_H

#include "dumper/discover/inventory.h"

/* Stores each object's value, cut to `limit` characters. Only for --values. */
void contents_store_values(const struct inventory *inventory, uint32_t limit, struct heap *heap);

/* Appends the ids of the strs and bytes that equal an earlier one. It uses nothing that the build
 * changes, and may run beside it. Nothing is kept of the contents, not even which are equal.
 * Returns the bytes of those that may be copies, but were bulk data that the process has freed. */
uint64_t contents_find_copies(const struct inventory *inventory, vec_u32 *copies);

#endif
