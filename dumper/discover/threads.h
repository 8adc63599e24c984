/* Threads and asyncio tasks, with the names that the program gave them. Both need the graph, and
 * `labels` are the heap's. */
#ifndef DUMPER_DISCOVER_THREADS_H
#define DUMPER_DISCOVER_THREADS_H

#include "dumper/decode/labels.h"
#include "dumper/discover/inventory.h"

/* Adds one of the heap's threads for each of the state's, in the same order. */
void threads_record(const struct inventory *inventory, const struct runtime_state *state,
                    struct labels *labels, struct heap *heap);
void threads_record_tasks(const struct inventory *inventory, struct labels *labels,
                          struct heap *heap);

#endif
