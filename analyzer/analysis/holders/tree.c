#include "analyzer/analysis/holders/tree.h"

#include <string.h>
#include <xxhash.h>

uint64_t hash_string(const char *string, uint64_t seed)
{
    return XXH3_64bits_withSeed(string, strlen(string), seed);
}

struct measure holder_change(const struct holder_tree *tree, uint32_t holder)
{
    struct measure change = *holder_latest(tree, holder);
    if (tree->snapshot_count > 1)
        measure_add(&change, holder_measure(tree, holder, 0), -1);
    return change;
}

const char *holder_hops(const struct holder_tree *tree, uint32_t holder)
{
    const struct holder_node *node = &tree->holders.items[holder];
    uint32_t above = node->parent != NONE ? tree->holders.items[node->parent].route : NONE;
    return holder_path(tree, node) + routes_shared_length(tree->routes, node->route, above);
}

const char *holder_last_hop(const struct holder_tree *tree, const struct holder_node *holder)
{
    uint32_t before = routes_get(tree->routes, holder->route)->parent;
    return holder_path(tree, holder) + routes_shared_length(tree->routes, holder->route, before);
}

void holder_tree_free(struct holder_tree *tree)
{
    vec_free(&tree->holders);
    vec_free(&tree->measures);
    vec_free(&tree->owners);
    vec_free(&tree->growers);
}

struct subtree *subtrees_sum(const struct holder_tree *tree)
{
    struct subtree *sums = NEW_ARRAY(NULL, struct subtree, tree->holders.count);
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        struct subtree *sum = &sums[i];
        const struct measure change = holder_change(tree, i);
        sum->holder = i;
        sum->size += holder_latest(tree, i)->size;
        sum->native += holder_latest(tree, i)->native;
        sum->growth += measure_weight(&change);
        const uint32_t parent = tree->holders.items[i].parent;
        if (parent != NONE)
            subtree_add(&sums[parent], sum);
    }
    return sums;
}
