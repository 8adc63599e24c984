/* Accounting for every resident byte of the process. */
#ifndef DUMPER_ACCOUNTING_LEDGER_H
#define DUMPER_ACCOUNTING_LEDGER_H

#include "dumper/allocators/blocks.h"
#include "dumper/cpython/python.h"

/* Adds the heap's memory rows and their details, and sets its RSS to their sum. `residency` is what
 * smaps_read gave; without it only the memory that the process wrote is counted. Call it when
 * the objects' sizes are settled. */
void ledger_record(const struct python *python, const struct blocks *blocks, const char *residency,
                   uint64_t tracemalloc_bytes);

#endif
