/* Reading tracemalloc's tables out of an image: where each live block was allocated. */
#ifndef DUMPER_ACCOUNTING_TRACES_H
#define DUMPER_ACCOUNTING_TRACES_H

#include "dumper/allocators/blocks.h"
#include "dumper/cpython/python.h"

/* The bytes that the tables themselves take, by the category that their allocator gives them. */
struct traces_cost {
    uint64_t bytes[CATEGORY_COUNT];
};

/* Adds the heap's traces, and each object's, if the process is being traced. */
struct traces_cost traces_record(struct python *python, const struct blocks *blocks);

#endif
