/* Loads the heap, or its garbage, into memory as a graph, for the questions that take a search. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_SUBGRAPH_H
#define ANALYZER_ANALYSIS_OBJECTS_SUBGRAPH_H

#include "analyzer/analysis/objects/types.h"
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

/* Loads the objects that have all of `flags`, and the references among them. */
struct subgraph subgraph_load(const struct type_names *types, unsigned flags);
/* An object's node, or NONE. */
uint32_t subgraph_node(const struct subgraph *subgraph, uint32_t object);
void subgraph_free(struct subgraph *subgraph);

#endif
