/* Dominators and retained sizes. Node d dominates v if every path from the roots to v goes through
 * d, so that v is freed when d is. */
#ifndef COMMON_GRAPH_DOMINATORS_H
#define COMMON_GRAPH_DOMINATORS_H

#include "common/graph/graph.h"

struct dominators {
    uint32_t *parent; /* the immediate dominator, or NONE where no node dominates */
    uint32_t *order;  /* the nodes reached, each after its dominator */
    uint32_t count;   /* how many those are */
    uint64_t steps;   /* ancestor links followed, which tells how the work scales */
};

/* Weak edges are ignored. The nodes of `late_roots` start a second search, of what `roots` doesn't
 * reach; edges from there into the first part are ignored too. Takes O(E log N) time at worst, and
 * doesn't recurse. */
void dominators_compute(const struct graph *graph, const struct graph *reverse,
                        const vec_u32 *roots, const vec_u32 *late_roots, struct budget *budget,
                        struct dominators *dominators);

/* Returns each node's size plus those of all the nodes it dominates. The caller frees it. */
uint64_t *dominators_retained(const struct dominators *dominators, const uint64_t *size,
                              uint32_t node_count, struct budget *budget);

/* Reorders `order` so that each subtree is one run that starts with its root, and returns the
 * length of each node's run. The caller frees it. */
uint32_t *dominators_sort_by_subtree(struct dominators *dominators, uint32_t node_count,
                                     struct budget *budget);

void dominators_free(struct dominators *dominators);

#endif
