/* Reading tracemalloc's tables out of an image: where each live block was allocated. */
#ifndef DUMPER_ACCOUNTING_TRACES_H
#define DUMPER_ACCOUNTING_TRACES_H

#include "dumper/allocators/blocks.h"
#include "dumper/cpython/python.h"

/* Adds the heap's traces, and each object's, if the process is being traced. Returns the bytes of
 * malloc's that the tables themselves take. */
uint64_t traces_record(struct python *python, const struct blocks *blocks);

#endif
