/* Looking through the bulk data for which samples are not evidence enough. That is memory which no
 * allocator is known to hold, since one could start in it, and blocks that are mostly zeros and no
 * object's own, since a sparse table of C's looks like that. It is read from the running process,
 * which takes neither a pause nor room. */
#ifndef DUMPER_DISCOVER_SUSPICION_H
#define DUMPER_DISCOVER_SUSPICION_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/inventory.h"

/* Misses each such page that has a pointer or a header, as image/bulk.h has it. Returns how many
 * bytes were no longer there to be read. */
uint64_t suspicion_check_bulk(const struct inventory *inventory, const struct blocks *blocks);

#endif
