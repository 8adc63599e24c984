#include "analyzer/analysis/holders/in_step.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MOST_GROWERS = 256,
    /* Ten new frames are likelier to hold C memory than some hundred new lines of a log. */
    C_OBJECT_WORTH = 100,
};

/* Over three snapshots, growing in only one of the two intervals gives 0.87. */
#define LEAST_CORRELATION 0.9

/* The builtin types have neither a module nor a capital in their names. PyO3's often have no
 * module. */
static bool has_c_objects(const struct holder_node *holder)
{
    return !holder->type_has_source &&
           (strchr(holder->type, '.') != NULL || isupper((unsigned char)*holder->type));
}

static int compare_growers(const void *first, const void *second)
{
    const struct grower *a = first;
    const struct grower *b = second;
    int order =
        COMPARE(b->entries + C_OBJECT_WORTH * b->count, a->entries + C_OBJECT_WORTH * a->count);
    return order != 0 ? order : COMPARE(a->holder, b->holder);
}

void growers_find(struct holder_tree *tree)
{
    /* For each holder, the nearest grower at or above it. */
    AUTO_FREE uint32_t *nearest = NEW_ARRAY(NULL, uint32_t, tree->holders.count);
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        const struct holder_node *holder = &tree->holders.items[i];
        struct measure change = holder_change(tree, i);
        nearest[i] = holder->parent != NONE ? nearest[holder->parent] : NONE;
        if (holder->flags & (HOLDER_OVERHEAD | HOLDER_OBJECTLESS | HOLDER_OTHER))
            continue;
        /* The new items of a container that grew have entries too, which tell nothing more. */
        bool is_item = nearest[i] != NONE && change.count > 0;
        /* Nor do the interpreter's tables, which a lazy import fills. */
        if (routes_first_hop(tree->routes, holder->route).kind == HOP_ORIGIN)
            change.entries = 0;
        int64_t count = has_c_objects(holder) ? change.count : 0;
        if (!is_item && (change.entries > 0 || count > 0)) {
            nearest[i] = (uint32_t)tree->growers.count;
            vec_push(&tree->growers, (struct grower){i, NONE, MAX(0, change.entries), 0});
        }
        if (nearest[i] != NONE && count > tree->growers.items[nearest[i]].count) {
            tree->growers.items[nearest[i]].objects = i;
            tree->growers.items[nearest[i]].count = count;
        }
    }
    vec_sort(&tree->growers, compare_growers);
    tree->growers.count = MIN(tree->growers.count, MOST_GROWERS);
}

static double amount_of(const struct holder_tree *tree, const struct grower *grower,
                        size_t snapshot)
{
    if (grower->objects != NONE)
        return (double)holder_measure(tree, grower->objects, snapshot)->count;
    return (double)holder_measure(tree, grower->holder, snapshot)->entries;
}

/* By Pearson's coefficient, which of two snapshots is 1 for all that grew. */
static bool is_in_step(const struct holder_tree *tree, uint32_t holder, const struct grower *grower)
{
    double mean_x = 0;
    double mean_y = 0;
    for (size_t i = 0; i < tree->snapshot_count; i++) {
        mean_x += amount_of(tree, grower, i) / (double)tree->snapshot_count;
        mean_y += (double)holder_measure(tree, holder, i)->native / (double)tree->snapshot_count;
    }
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (size_t i = 0; i < tree->snapshot_count; i++) {
        double x = amount_of(tree, grower, i) - mean_x;
        double y = (double)holder_measure(tree, holder, i)->native - mean_y;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    return xy > LEAST_CORRELATION * sqrt(xx * yy);
}

size_t growers_in_step(const struct holder_tree *tree, uint32_t holder,
                       const struct grower *chosen[MOST_IN_STEP])
{
    size_t count = 0;
    if (holder_change(tree, holder).native <= 0)
        return 0;
    vec_each (grower, &tree->growers)
        if (count < MOST_IN_STEP && is_in_step(tree, holder, grower))
            chosen[count++] = grower;
    return count;
}
