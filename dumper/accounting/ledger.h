/* Accounting for every resident byte of the process. */
#ifndef DUMPER_ACCOUNTING_LEDGER_H
#define DUMPER_ACCOUNTING_LEDGER_H

#include "dumper/accounting/traces.h"
#include "dumper/native/registry.h"

/* Adds the heap's ledger, with its items and buckets, and sets its RSS to the sum of the rows. If
 * `residency` is empty, only the memory that the process wrote is counted, and the RSS is left.
 * If it `was_still` right at the time of the copy, a mapping that differs from it makes the heap
 * partial. Call it when the native bytes have been charged. */
void ledger_record(const struct inventory *inventory, const struct registry *registry,
                   const struct blocks *blocks, const vec_residency *residency, bool was_still,
                   const struct traces_cost *traces, struct heap *heap);

#endif
