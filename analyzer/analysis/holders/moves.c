#include "analyzer/analysis/holders/moves.h"

#include "analyzer/analysis/objects/newcomers.h"

/* A smaller holder is followed only if its pattern has gone. */
#define SMALLEST_MOVED (16 * (int64_t)KIB)
enum {
    MOST_CANDIDATES = 2000,
    MOST_MOVES = 1000
};

static bool is_one_container(const struct holder_row *holder)
{
    return holder->count == 1 && holder->example != NONE &&
           !(holder->flags & (HOLDER_GARBAGE | HOLDER_EXTERNAL | HOLDER_OTHER));
}

/* The holder that has only the object of this address and type, or NULL. */
static const struct holder_row *sole_holder(struct snapshot *snapshot,
                                            const struct holder_list *holders, uint64_t address,
                                            const char *type)
{
    uint32_t object = snapshot_object_at(snapshot, address);
    uint32_t index = object != NONE ? snapshot_object(snapshot, object).holder : NONE;
    const struct holder_row *holder =
        index < holders->rows.count ? &holders->rows.items[index] : NULL;
    return holder != NULL && is_one_container(holder) && string_equal(holder->type, type) ? holder
                                                                                          : NULL;
}

static int64_t weight_of(const struct holder_row *holder)
{
    return holder->retained + holder->native;
}

static int compare_weights(const void *first, const void *second)
{
    const struct holder_row *a = *(const struct holder_row *const *)first;
    const struct holder_row *b = *(const struct holder_row *const *)second;
    return weight_of(a) != weight_of(b) ? COMPARE(weight_of(b), weight_of(a)) : COMPARE(a, b);
}

struct moves moves_find(struct snapshot *earlier, const struct holder_list *earlier_holders,
                        struct snapshot *last, const struct holder_list *last_holders)
{
    struct moves moves = {0};
    if (!string_equal(earlier->facts.process_key, last->facts.process_key))
        return moves;

    AUTO_MAP remaining = {0};
    vec_each (holder, &last_holders->rows)
        *map_entry(&remaining, holder->route) = 0;
    AUTO_VEC VEC(const struct holder_row *) candidates = {0};
    vec_each (holder, &earlier_holders->rows)
        if (is_one_container(holder) &&
            (weight_of(holder) >= SMALLEST_MOVED || map_get(&remaining, holder->route) == NONE))
            vec_push(&candidates, holder);
    vec_sort(&candidates, compare_weights);

    for (size_t i = 0;
         i < MIN(candidates.count, MOST_CANDIDATES) && moves.of_all.count < MOST_MOVES; i++) {
        const struct holder_row *then = candidates.items[i];
        const struct holder_row *now = sole_holder(
            last, last_holders, snapshot_object(earlier, then->example).address, then->type);
        if (now == NULL || now->route == then->route || map_get(&moves.of_all, then->route) != NONE)
            continue;
        *map_entry(&moves.of_all, then->route) = now->route;
        if (now->owner_count > 0)
            *map_entry(&moves.of_shared, then->route) = now->route;
    }
    return moves;
}

void moves_free(struct moves *moves)
{
    map_free(&moves->of_all);
    map_free(&moves->of_shared);
}

uint32_t moves_translate(const struct map *moves, struct routes *routes, uint32_t route)
{
    for (uint32_t from = route; from != NONE && moves->count > 0;
         from = routes_get(routes, from)->parent)
        if (map_get(moves, from) != NONE)
            return routes_graft(routes, map_get(moves, from), route, from);
    return route;
}

/* An object that was too small for a holder of its own is taken to have had its name. */
static bool had_its_name(const struct holder_tree *tree, const struct holder_node *holder)
{
    uint32_t then =
        holder->example != NONE ? newcomer_earlier(tree->first, tree->last, holder->example) : NONE;
    struct holder_row row;
    return then != NONE &&
           snapshot_holder(tree->first, snapshot_object(tree->first, then).holder, &row) &&
           (row.route == holder->route ||
            ((row.flags & HOLDER_OTHER) &&
             routes_begins_with(tree->routes, holder->route,
                                routes_get(tree->routes, row.route)->parent)));
}

void moves_mark_rebound(struct holder_tree *tree)
{
    tree->follows_objects = tree->snapshot_count > 1 && string_equal(tree->first->facts.process_key,
                                                                     tree->last->facts.process_key);
    vec_each (holder, &tree->holders)
        holder->is_rebound = tree->follows_objects && holder->owner_count > 0 &&
                             !(holder->flags & HOLDER_PLURAL) && !had_its_name(tree, holder);
}
