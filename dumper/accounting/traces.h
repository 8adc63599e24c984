/* Reading tracemalloc's tables out of an image: where each live block was allocated. */
#ifndef DUMPER_ACCOUNTING_TRACES_H
#define DUMPER_ACCOUNTING_TRACES_H

#include "dumper/allocators/blocks.h"
#include "dumper/decode/labels.h"
#include "dumper/discover/inventory.h"

/* The bytes that the tables themselves take, by the category that their allocator gives them. */
struct traces_cost {
    uint64_t bytes[CATEGORY_COUNT];
    struct address_set blocks; /* the caller frees it */
};

/* Adds the heap's traces, and each object's, if the process is being traced. `labels` are the
 * heap's. */
struct traces_cost traces_record(const struct inventory *inventory, const struct blocks *blocks,
                                 struct labels *labels, struct heap *heap);

#endif
