/* A directed graph in compressed sparse rows, which is how references are held in memory. */
#ifndef COMMON_GRAPH_GRAPH_H
#define COMMON_GRAPH_GRAPH_H

#include "common/vec.h"

/* An edge's `form` is one byte: its kind in the low three bits, and its label's form above. */
enum edge_kind {
    EDGE_STRONG = 0,
    EDGE_WEAK = 1,      /* keeps nothing alive */
    EDGE_GUESSED = 2,   /* a pointer that would explain part of a reference count */
    EDGE_HIDDEN = 3,    /* strong, but the cycle collector doesn't see it */
    EDGE_UNCOUNTED = 4, /* strong, but not part of the reference count */
};

#define EDGE_KIND_BITS 3

static inline enum edge_kind edge_kind_of(uint8_t form)
{
    return (enum edge_kind)(form & ((1U << EDGE_KIND_BITS) - 1));
}

/* The edges of node v are first[v] up to first[v + 1]. */
struct graph {
    uint32_t node_count;
    uint32_t *first;
    uint32_t *target;
    uint8_t *form;
    uint32_t *label; /* what the number means depends on the form */
};

static inline uint32_t graph_edge_count(const struct graph *graph)
{
    return graph->first[graph->node_count];
}

static inline bool graph_edge_keeps_alive(const struct graph *graph, uint32_t edge)
{
    return edge_kind_of(graph->form[edge]) != EDGE_WEAK;
}

/* The node that an edge is of; or the number of nodes, for that of edges. */
uint32_t graph_source(const struct graph *graph, uint32_t edge);

struct added_edge {
    uint32_t source;
    uint32_t target;
    uint32_t label;
    uint8_t form;
};

/* Puts more edges after the others of their sources. Sorts `added`. */
void graph_add_edges(struct graph *graph, struct added_edge *added, size_t count,
                     struct budget *budget);

/* Fills `reverse` with every edge turned round, each node's in order of source. A reversed edge
 * keeps its form, and its label is the index of the original. */
void graph_reverse(const struct graph *graph, struct budget *budget, struct graph *reverse);

/* Sets reached[v] for every node that the nodes in `stack` keep alive, themselves included. The
 * search doesn't enter nodes that are set already. Empties `stack`. */
void graph_reach(const struct graph *graph, vec_u32 *stack, bool *reached);

/* Appends to `entries` one node of each strongly connected component that no other leads to,
 * among the nodes that are not `reached`. Together they reach all of those. */
void graph_find_entries(const struct graph *graph, const bool *reached, struct budget *budget,
                        vec_u32 *entries);

/* Returns each node's strongly connected component, named by one of its nodes. Nodes that are
 * `skipped` are left out, and get NONE. The caller frees the array. */
uint32_t *graph_components(const struct graph *graph, const bool *skipped, struct budget *budget);

void graph_free(struct graph *graph);

#endif
