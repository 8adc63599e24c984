/* How full the pools of small blocks are, and which objects keep nearly empty arenas from being
 * given back to the system. */
#ifndef DUMPER_ACCOUNTING_FRAGMENTATION_H
#define DUMPER_ACCOUNTING_FRAGMENTATION_H

#include "dumper/allocators/blocks.h"
#include "schema/heap.h"

/* Adds the heap's size classes and pins. Needs its objects' addresses. */
void fragmentation_record(const struct blocks *blocks, struct heap *heap);

#endif
