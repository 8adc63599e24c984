/* The holder tree of one snapshot, or of several side by side, in memory. It knows nothing of time:
 * the snapshots may be of one process or of many.
 *
 * The tree has the shape that it has in the last snapshot. Holders of the others are matched to it
 * by pattern and type, and those that have gone are added. Only a holder's own objects are
 * compared, so nothing seems to grow just because its dominator or its owners changed.
 *
 * Objects that no variable dominates and no containers share, such as immortal ones, are put under
 * the holder that their path comes through.
 *
 * A holder need not have objects: it can be a library, a group of threads, or the buffers that some
 * objects share. The last snapshot's holders come first, and have the places that they have in it.
 */
#ifndef ANALYZER_ANALYSIS_HOLDERS_TREE_H
#define ANALYZER_ANALYSIS_HOLDERS_TREE_H

#include "schema/read/holders.h"

/* Of a holder's own objects, in one snapshot. */
struct measure {
    int64_t count;
    int64_t size;
    int64_t native;
    int64_t entries;
    int64_t private_bytes; /* 0 where they were not measured */
};

struct holder_node {
    uint32_t parent;  /* an earlier holder, or NONE */
    uint32_t route;   /* its pattern */
    const char *type; /* "" if it has none */
    unsigned flags;   /* enum holder_flag */
    int form;         /* of the last hop; negative for a root */
    bool in_family;   /* its pattern is that of its family: see families.h */
    bool is_rebound;  /* it is one shared object, whose name was not that object's at first */
    bool is_astray; /* its path goes through objects of several types, and its parent is any one */
    bool type_has_source;
    int64_t folded;
    struct detail_row detail;   /* of its biggest object, or of most of its classes */
    struct detail_row variable; /* where it is defined, if it is one */
    uint32_t example;           /* its biggest object, or NONE if it is not in the last snapshot */
    uint32_t
        referent; /* the holder that its weak references lead to in the last snapshot, or NONE */
    uint32_t first_owner; /* in the tree's owners */
    uint32_t owner_count;
};

/* A place whose entries or C objects have become more: see in_step.h. */
struct grower {
    uint32_t holder;
    uint32_t objects; /* the holder of C objects at or below it that gained most, or NONE */
    int64_t entries;  /* what it gained */
    int64_t count;    /* what `objects` gained */
};

struct holder_tree {
    struct snapshot *first;
    struct snapshot *last;
    size_t snapshot_count;
    bool follows_objects; /* the first and the last are two snapshots of one process */
    VEC(struct holder_node) holders;
    VEC(struct measure) measures; /* for each holder, one for each snapshot */
    vec_u32 owners;
    VEC(struct grower) growers; /* the likeliest first */
    struct routes *routes;      /* the snapshots' */
};

#define AUTO_HOLDER_TREE CLEANUP(holder_tree_free) struct holder_tree

void holder_tree_free(struct holder_tree *tree);

static inline struct measure *holder_measure(const struct holder_tree *tree, uint32_t holder,
                                             size_t snapshot)
{
    return &tree->measures.items[holder * tree->snapshot_count + snapshot];
}

static inline const struct measure *holder_latest(const struct holder_tree *tree, uint32_t holder)
{
    return holder_measure(tree, holder, tree->snapshot_count - 1);
}

static inline const struct holder_node *
holder_owner(const struct holder_tree *tree, const struct holder_node *holder, uint32_t number)
{
    return &tree->holders.items[tree->owners.items[holder->first_owner + number]];
}

static inline const char *holder_path(const struct holder_tree *tree,
                                      const struct holder_node *holder)
{
    return routes_text(tree->routes, holder->route);
}

/* What holders are ranked by. */
static inline int64_t measure_weight(const struct measure *measure)
{
    return measure->size + measure->native;
}

static inline void measure_add(struct measure *sum, const struct measure *part, int sign)
{
    sum->count += sign * part->count;
    sum->size += sign * part->size;
    sum->native += sign * part->native;
    sum->entries += sign * part->entries;
    sum->private_bytes += sign * part->private_bytes;
}

/* What the holder has in the last snapshot, less what it has in the first if there are several. */
struct measure holder_change(const struct holder_tree *tree, uint32_t holder);

/* A holder with those below it. */
struct subtree {
    uint32_t holder;
    int64_t size;
    int64_t native;
    int64_t growth; /* of both, as holder_change has it */
};

static inline int64_t subtree_weight(const struct subtree *subtree)
{
    return subtree->size + subtree->native;
}

static inline void subtree_add(struct subtree *sum, const struct subtree *part)
{
    sum->size += part->size;
    sum->native += part->native;
    sum->growth += part->growth;
}

/* One for each holder. The caller frees them. */
struct subtree *subtrees_sum(const struct holder_tree *tree);
/* What its path adds to its parent's, or all of it if it doesn't go on from there. */
const char *holder_hops(const struct holder_tree *tree, uint32_t holder);
/* The last hop of its path. */
const char *holder_last_hop(const struct holder_tree *tree, const struct holder_node *holder);

/* For keys that are made of patterns and types. */
uint64_t hash_string(const char *string, uint64_t seed);

#endif
