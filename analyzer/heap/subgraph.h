/* Loads the heap, or its garbage, into memory as a graph, for the questions that take a search. */
#ifndef ANALYZER_HEAP_SUBGRAPH_H
#define ANALYZER_HEAP_SUBGRAPH_H

#include "analyzer/heap/types.h"
#include "common/graph/graph.h"

struct node {
    int64_t size;
    uint32_t type; /* a number of struct type_names */
    uint32_t flags;
};

/* The graph has no labels, and no weak references. */
struct subgraph {
    struct graph graph;
    VEC(struct node) nodes;
    vec_u32 objects; /* each node's object id, in rising order */
};

#define AUTO_SUBGRAPH CLEANUP(subgraph_free) struct subgraph

/* Loads the objects that have all of `flags`, and the references among them. With no flags, and an
 * undamaged snapshot, nodes are numbered as objects are. */
struct subgraph subgraph_load(const struct type_names *types, unsigned flags);
void subgraph_free(struct subgraph *subgraph);

#endif
