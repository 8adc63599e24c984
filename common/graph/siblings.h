/* The order of an index of dominators: by dominator, with the nodes that have none first, then by
 * retained size, and then by node. */
#ifndef COMMON_GRAPH_SIBLINGS_H
#define COMMON_GRAPH_SIBLINGS_H

#include "common/vec.h"

struct siblings_input {
    uint32_t node_count;
    const uint32_t *dominator;
    const uint64_t *retained;
    const bool *wanted; /* by node; NULL for all */
};

/* Fills an empty array, within its budget, with the wanted nodes in that order. */
void siblings_sort(const struct siblings_input *input, vec_u32 *nodes);

#endif
