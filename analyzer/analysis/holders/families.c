#include "analyzer/analysis/holders/families.h"

enum {
    SMALLEST_FAMILY = 8
};

struct family {
    int64_t members;
    int64_t size;
};

/* Returns each holder's bytes with those below it, at their most. The caller frees them. */
static int64_t *sum_subtrees(const struct holder_tree *tree)
{
    int64_t *sizes = NEW_ARRAY(NULL, int64_t, tree->holders.count);
    for (uint32_t i = (uint32_t)tree->holders.count; i-- > 0;) {
        sizes[i] +=
            MAX(measure_weight(holder_measure(tree, i, 0)), measure_weight(holder_latest(tree, i)));
        if (tree->holders.items[i].parent != NONE)
            sizes[tree->holders.items[i].parent] += sizes[i];
    }
    return sizes;
}

void families_rename(struct holder_tree *tree)
{
    size_t count = tree->holders.count;
    AUTO_FREE int64_t *sizes = sum_subtrees(tree);
    AUTO_FREE uint32_t *family_of = routes_families(tree->routes);

    AUTO_FREE struct family *families = NEW_ARRAY(NULL, struct family, tree->routes->list.count);
    AUTO_FREE bool *is_member = NEW_ARRAY(NULL, bool, tree->routes->list.count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t route = tree->holders.items[i].route;
        if (family_of[route] == route)
            continue;
        families[family_of[route]].members += !is_member[route];
        families[family_of[route]].size += sizes[i];
        is_member[route] = true;
    }

    for (uint32_t i = 0; i < count; i++) {
        struct holder_node *holder = &tree->holders.items[i];
        const struct family *family = &families[family_of[holder->route]];
        if (family_of[holder->route] == holder->route || family->members < SMALLEST_FAMILY ||
            sizes[i] > family->size / 2 || (holder->flags & HOLDER_OBJECTLESS))
            continue;
        holder->route = family_of[holder->route];
        holder->in_family = true;
    }
}
