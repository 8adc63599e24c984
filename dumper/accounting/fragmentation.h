/* How full the pools of small blocks are, and which objects keep nearly empty arenas from being
 * given back to the system. */
#ifndef DUMPER_ACCOUNTING_FRAGMENTATION_H
#define DUMPER_ACCOUNTING_FRAGMENTATION_H

#include "dumper/allocators/blocks.h"
#include "schema/heap.h"

/* An object's share of the free bytes of a nearly empty arena. */
struct pin {
    uint32_t object;
    uint64_t bytes;
};

typedef VEC(struct pin) vec_pin;

/* Adds the heap's size classes, and fills an empty `pins`. Needs the objects' addresses. */
void fragmentation_record(const struct blocks *blocks, struct heap *heap, vec_pin *pins);
/* Adds up the pins by holder and type, as the heap's survivors. Needs its holders, and no image. */
void fragmentation_record_survivors(const vec_pin *pins, struct heap *heap);

#endif
