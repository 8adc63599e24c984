/* Bytes that several nodes of a graph use together, and that go only with the last of them. */
#ifndef COMMON_GRAPH_SHARES_H
#define COMMON_GRAPH_SHARES_H

#include "common/graph/dominators.h"

struct native_bytes {
    uint64_t bytes;
    uint64_t estimated;   /* the part of them that is */
    uint64_t not_private; /* the part that is a file's, or another process's too */
};

static inline bool native_is_estimated(struct native_bytes native)
{
    return native.estimated > native.bytes / 2;
}

static inline void native_add(struct native_bytes *sum, struct native_bytes part)
{
    sum->bytes += part.bytes;
    sum->estimated += part.estimated;
    sum->not_private += part.not_private;
}

struct share {
    struct native_bytes native;
    size_t first_user;
    uint32_t user_count; /* never 0 */
    /* Set by shares_resolve. */
    uint32_t dominator; /* the nearest node that dominates all its users, or NONE */
    uint32_t example;   /* the node among them that paths reach first */
};

struct shares {
    VEC(struct share) list;
    /* A user is a node or, from the number of nodes on, an earlier share. Each share's are in
     * order. */
    vec_u32 users;
};

struct shares_input {
    uint32_t node_count;
    const struct dominators *dominators; /* of all nodes, sorted by subtree */
    const uint32_t *subtree_length;
    const uint32_t *path_order; /* all nodes */
    uint32_t first_garbage;     /* in that order */
};

/* Garbage keeps nothing alive that is alive anyway, so it stops being a user of that. */
void shares_resolve(struct shares *shares, const struct shares_input *input, struct budget *budget);
void shares_free(struct shares *shares);

#endif
