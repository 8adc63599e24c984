/* The holder tree: the dominator tree, with the nodes of one pattern under one holder merged. Nodes
 * that several containers share are merged by which containers those are. Small holders are
 * gathered up, so that the tree stays small for any heap. */
#ifndef COMMON_GRAPH_HOLDERS_H
#define COMMON_GRAPH_HOLDERS_H

#include "common/graph/dominators.h"
#include "common/graph/patterns.h"

/* Besides those of enum pattern_flag. */
enum {
    HOLDER_IS_JOINT = 16,
    HOLDER_IS_OTHER = 128,
};

/* format2.sql describes these. */
struct holder {
    uint32_t parent; /* an index, or NONE */
    uint32_t route;  /* its pattern, in the input's routes */
    uint32_t type;   /* NONE for gathered ones */
    uint32_t form;   /* STEP_START for a root */
    uint32_t flags;
    uint32_t example;
    uint32_t place; /* the detail of where its variable is, or 0 */
    uint64_t count;
    uint64_t size;
    uint64_t retained;
    uint64_t native;
    uint64_t entries;
    uint64_t folded;
};

struct holder_owner {
    uint32_t holder;
    uint32_t owner;
};

struct holders {
    VEC(struct holder) list;         /* each after its parent */
    VEC(struct holder_owner) owners; /* a pair can be there twice */
    uint32_t *of_node;
};

struct holder_input {
    struct labelled_graph labelled; /* its paths reach every node */
    const struct graph *reverse;
    const struct dominators *dominators; /* sorted by subtree */
    const uint32_t *subtree_length;
    const uint64_t *size;
    const uint64_t *retained;
    const uint64_t *native; /* may be NULL */
    const uint64_t *length;
};

void holders_compute(const struct holder_input *input, struct holders *holders);
void holders_free(struct holders *holders);

#endif
