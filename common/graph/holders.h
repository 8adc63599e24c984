/* The holder tree: the dominator tree, with the nodes of one pattern under one holder merged. Nodes
 * that several containers share are merged by which containers those are. Small holders are
 * gathered up, so that the tree stays small for any heap. */
#ifndef COMMON_GRAPH_HOLDERS_H
#define COMMON_GRAPH_HOLDERS_H

#include "common/graph/dominators.h"
#include "common/graph/patterns.h"
#include "common/graph/shares.h"

/* Besides those of enum pattern_flag. */
enum {
    HOLDER_IS_JOINT = 16,
    HOLDER_IS_OTHER = 128,
    HOLDER_IS_ESTIMATED = 2048,
};

/* A holder has a row of its own if it retains this much. */
#define HOLDER_LEAST_BYTES (2 * KIB)

/* format2.sql describes these. */
struct holder {
    uint32_t parent; /* an index, or NONE */
    uint32_t route;  /* its pattern, in the input's routes */
    uint32_t type;   /* NONE for gathered ones */
    uint32_t form;   /* STEP_START for a root */
    uint32_t flags;
    uint32_t detail;
    uint32_t referent;
    uint32_t example;
    uint32_t place; /* the detail of where its variable is, or 0 */
    uint64_t count;
    uint64_t size;
    uint64_t retained;
    struct native_bytes native;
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
    /* These two may be NULL. The first is without the shares, and the second with them. */
    const uint64_t *native;
    const uint64_t *native_retained;
    const uint8_t *flags; /* `estimated_flag` is set where a node's native bytes are estimated */
    uint8_t estimated_flag;
    const struct shares *shares; /* resolved */
    /* Holders that have no nodes, each after its parent. They keep their indexes. */
    const struct holder *given;
    size_t given_count;
    /* From a node to one of those, which it goes below if it has no name or owner of its own. */
    const struct map *attached;
};

/* What a node retains, with native bytes. */
static inline uint64_t holder_input_weight(const struct holder_input *input, uint32_t node)
{
    return input->retained[node] + (input->native != NULL ? input->native_retained[node] : 0);
}

void holders_compute(const struct holder_input *input, struct holders *holders);
void holders_free(struct holders *holders);

#endif
