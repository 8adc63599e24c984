/* The first step towards holders: which nodes and shares go together, however small. */
#ifndef COMMON_GRAPH_GROUPS_H
#define COMMON_GRAPH_GROUPS_H

#include "common/graph/holders.h"

#define MAX_OWNERS 8

struct group_key {
    uint32_t parent;
    uint32_t pattern;
    uint32_t owners; /* in `owner_sets`, or NONE */
    uint32_t given;  /* the given holder that it is attached to, or NONE */
};

struct group {
    struct group_key key;
    uint8_t depth;
    /* The rest is for holders.c. */
    bool kept;
    uint32_t holder;
    uint32_t others; /* the holder that gathers its small children */
    uint64_t weight;
};

struct groups {
    const struct holder_input *input;
    struct patterns patterns;
    VEC(struct group) list; /* each after its parent */
    uint32_t *of_node;
    uint32_t *of_share;
    struct intern_table owner_sets;
    /* Only while they are made. */
    uint32_t *position;   /* by node: its place in the dominators' order */
    uint32_t *last_group; /* by pattern: a guess at the next node's group */
    struct intern_table keys;
};

void groups_compute(struct groups *groups, const struct holder_input *input);
void groups_free(struct groups *groups);

static inline const struct pattern *groups_pattern_of(const struct groups *groups, uint32_t node)
{
    return &groups->patterns.list.items[groups->patterns.of_node[node]];
}

/* Sets `owners` to the groups of a group's joint owners, and returns how many they are. */
size_t groups_owners(const struct groups *groups, const struct group *group,
                     uint32_t owners[MAX_OWNERS]);

#endif
