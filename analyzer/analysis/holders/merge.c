#include "analyzer/analysis/holders/merge.h"

#include "analyzer/analysis/holders/families.h"
#include "analyzer/analysis/holders/in_step.h"

/* What has become of one snapshot's holder. */
struct placed {
    uint32_t holder;
    uint64_t context;
};

static bool gives_shape(const struct tree_merger *merger)
{
    return merger->column == merger->tree.snapshot_count - 1;
}

static uint32_t add_holder(struct tree_merger *merger, const struct holder_row *row,
                           uint32_t parent, uint64_t pattern)
{
    struct holder_tree *tree = &merger->tree;
    uint32_t index = (uint32_t)tree->holders.count;
    vec_push(&tree->holders, (struct holder_node){
                                 .parent = parent,
                                 .route = row->route,
                                 .type = row->type,
                                 .flags = row->flags,
                                 .form = row->form,
                                 .type_has_source = row->type_has_source,
                                 .folded = row->folded,
                                 .example = gives_shape(merger) ? row->example : NONE,
                                 .referent = NONE,
                                 .detail = row->detail,
                                 .variable = row->variable,
                             });
    for (size_t i = 0; i < tree->snapshot_count; i++)
        vec_push(&tree->measures, (struct measure){0});

    vec_push(&merger->next_namesake, NONE);
    uint32_t *first = map_entry(&merger->by_pattern, pattern);
    if (*first == NONE) {
        *first = index;
    } else {
        merger->next_namesake.items[index] = merger->next_namesake.items[*first];
        merger->next_namesake.items[*first] = index;
    }
    return index;
}

/* The key of the row's namesakes: under its own pattern, or the one that it has moved to. */
static uint64_t find_pattern(struct tree_merger *merger, const struct holder_row *row,
                             const struct moves *moves)
{
    struct routes *routes = merger->tree.routes;
    const uint32_t choices[] = {moves_translate(&moves->of_shared, routes, row->route), row->route,
                                moves_translate(&moves->of_all, routes, row->route)};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (map_get(&merger->by_pattern, hash_string(row->type, choices[i])) != NONE)
            return hash_string(row->type, choices[i]);
    return hash_string(row->type, row->route);
}

static uint64_t context_of(const struct holder_list *list, const struct holder_row *row,
                           const struct placed *placed)
{
    if (row->flags & HOLDER_THREADS) /* groups of one name can wait at different lines */
        return hash_string(row->variable.file, (uint64_t)row->variable.line);
    if (!(row->flags & HOLDER_JOINT))
        return row->parent != NONE ? placed[row->parent].context : 0;
    uint64_t context = 0;
    for (uint32_t i = 0; i < row->owner_count; i++)
        context += hash_mix(
            (uint64_t)list->rows.items[list->owners.items[row->first_owner + i]].route + 1);
    return context;
}

static void place_row(struct tree_merger *merger, const struct holder_list *list, uint32_t index,
                      const struct moves *moves, struct placed *placed)
{
    const struct holder_row *row = &list->rows.items[index];
    struct placed *own = &placed[index];
    uint32_t parent = row->parent != NONE ? placed[row->parent].holder : NONE;
    uint64_t pattern = find_pattern(merger, row, moves);
    own->context = context_of(list, row, placed);
    /* Those that still read alike, such as the closures of generated functions, keep their order.
     */
    uint32_t *earlier = map_entry(&merger->met, pattern ^ hash_mix(own->context));
    uint64_t key = (pattern ^ hash_mix(own->context)) + ++*earlier;
    own->holder = gives_shape(merger) ? NONE : map_get(&merger->by_context, key);
    if (own->holder == NONE && !gives_shape(merger))
        own->holder = map_get(&merger->by_pattern, pattern);
    if (own->holder == NONE) {
        own->holder = add_holder(merger, row, parent, pattern);
        *map_entry(&merger->by_context, key) = own->holder;
    }

    if (gives_shape(merger) && row->referent < list->rows.count)
        merger->tree.holders.items[own->holder].referent = row->referent;

    struct measure measure = {row->count, row->size, row->native, row->entries,
                              MAX(row->private_bytes, 0)};
    measure_add(holder_measure(&merger->tree, own->holder, merger->column), &measure, 1);
    /* Native bytes are stored with those of the holders below. */
    if (parent != NONE)
        holder_measure(&merger->tree, parent, merger->column)->native -= row->native;
}

/* A holder has the owners of the first row that has any, in the snapshot that it was first met in.
 */
static void add_owners(struct holder_tree *tree, const struct holder_list *list,
                       const struct placed *placed, size_t first_new)
{
    for (size_t i = 0; i < list->rows.count; i++) {
        const struct holder_row *row = &list->rows.items[i];
        struct holder_node *holder = &tree->holders.items[placed[i].holder];
        if (placed[i].holder < first_new || holder->owner_count > 0)
            continue;
        holder->first_owner = (uint32_t)tree->owners.count;
        holder->owner_count = row->owner_count;
        for (uint32_t j = 0; j < row->owner_count; j++)
            vec_push(&tree->owners, placed[list->owners.items[row->first_owner + j]].holder);
    }
}

static void add_sharings(struct tree_merger *merger, const struct holder_list *list,
                         const struct placed *placed)
{
    for (size_t i = 0; i < list->rows.count; i++) {
        const struct holder_row *row = &list->rows.items[i];
        for (uint32_t j = 0; j < row->owner_count && row->native > 0; j++)
            vec_push(&merger->sharings,
                     (struct sharing){placed[i].holder,
                                      placed[list->owners.items[row->first_owner + j]].holder,
                                      merger->column});
    }
}

struct tree_merger merger_start(struct routes *routes, size_t count)
{
    return (struct tree_merger){.tree = {.snapshot_count = count, .routes = routes},
                                .column = count};
}

void merger_add(struct tree_merger *merger, const struct holder_list *list,
                const struct moves *moves)
{
    merger->column--;
    map_clear(&merger->met);
    size_t first_new = merger->tree.holders.count;
    AUTO_FREE struct placed *placed = NEW_ARRAY(NULL, struct placed, list->rows.count);
    for (uint32_t i = 0; i < list->rows.count; i++)
        place_row(merger, list, i, moves, placed);
    add_owners(&merger->tree, list, placed, first_new);
    add_sharings(merger, list, placed);
}

/* Objects and their native bytes move apart: a buffer that gets a second user changes its holder,
 * and its first user doesn't. */
enum quantity {
    QUANTITY_SIZE,
    QUANTITY_NATIVE,
    QUANTITY_PRIVATE,
    QUANTITY_COUNT,
};

static int64_t bytes_of(const struct measure *measure, enum quantity quantity)
{
    return quantity == QUANTITY_SIZE     ? measure->size
           : quantity == QUANTITY_NATIVE ? measure->native
                                         : measure->private_bytes;
}

/* Moves part of an earlier measure from a holder that has since lost bytes to one that has gained.
 */
static void transfer(struct measure *loser, enum quantity quantity, int64_t bytes,
                     struct measure *gainer)
{
    double share = (double)bytes / (double)MAX(loser->size, bytes);
    struct measure part = {.native = bytes};
    if (quantity == QUANTITY_SIZE)
        part = (struct measure){(int64_t)(share * (double)loser->count), bytes,
                                .entries = (int64_t)(share * (double)loser->entries)};
    else if (quantity == QUANTITY_PRIVATE)
        part = (struct measure){.private_bytes = bytes};
    measure_add(loser, &part, -1);
    measure_add(gainer, &part, 1);
}

static int64_t gain_since(const struct holder_tree *tree, uint32_t holder, size_t snapshot,
                          enum quantity quantity)
{
    return bytes_of(holder_latest(tree, holder), quantity) -
           bytes_of(holder_measure(tree, holder, snapshot), quantity);
}

/* What only moved between namesakes is neither a gain nor a loss. */
static void settle_namesakes(const struct tree_merger *merger, uint32_t first, size_t snapshot,
                             enum quantity quantity)
{
    const struct holder_tree *tree = &merger->tree;
    const uint32_t *next = merger->next_namesake.items;
    for (uint32_t loser = first, gainer = first; loser != NONE && gainer != NONE;) {
        int64_t lost = -gain_since(tree, loser, snapshot, quantity);
        int64_t gained = gain_since(tree, gainer, snapshot, quantity);
        if (lost <= 0)
            loser = next[loser];
        else if (gained <= 0)
            gainer = next[gainer];
        else
            transfer(holder_measure(tree, loser, snapshot), quantity, MIN(lost, gained),
                     holder_measure(tree, gainer, snapshot));
    }
}

static void settle(const struct tree_merger *merger, size_t snapshot)
{
    const struct holder_tree *tree = &merger->tree;
    for (size_t slot = 0; slot < merger->by_pattern.capacity; slot++) {
        if (!merger->by_pattern.slots[slot].used)
            continue;
        for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            settle_namesakes(merger, merger->by_pattern.slots[slot].value, snapshot, quantity);
    }
    sharing_settle(tree, &merger->sharings, snapshot);
    if (map_get(&merger->incomparable, snapshot) != NONE)
        for (uint32_t i = 0; i < tree->holders.count; i++)
            holder_measure(tree, i, snapshot)->native =
                holder_measure(tree, i, snapshot + 1)->native;
}

static bool is_stray(const struct holder_tree *tree, const struct holder_node *holder)
{
    if (holder->form < 0 || holder->owner_count > 0 || (holder->flags & HOLDER_OTHER))
        return false;
    return holder->parent == NONE || (tree->holders.items[holder->parent].flags & HOLDER_OVERHEAD);
}

static void adopt_strays(struct holder_tree *tree)
{
    AUTO_MAP by_route = {0};
    AUTO_MAP mixed_routes = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        struct holder_node *holder = &tree->holders.items[i];
        uint32_t above = NONE;
        for (uint32_t route = is_stray(tree, holder) ? holder->route : NONE;
             route != NONE && above == NONE;) {
            route = routes_get(tree->routes, route)->parent;
            above = map_get(&by_route, route);
        }
        /* Of several roots that read alike, the one that dominates it is the right one. */
        if (above != NONE && (holder->parent == NONE || tree->holders.items[holder->parent].route !=
                                                            tree->holders.items[above].route)) {
            holder->parent = above;
            holder->is_astray = map_get(&mixed_routes, tree->holders.items[above].route) != NONE;
        }

        uint32_t *known = map_entry(&by_route, holder->route);
        if (*known != NONE && holder_latest(tree, i)->count > 0 &&
            !string_equal(holder->type, tree->holders.items[*known].type))
            *map_entry(&mixed_routes, holder->route) = i;
        if (*known == NONE || holder_latest(tree, i)->count > holder_latest(tree, *known)->count)
            *known = i;
    }
}

struct holder_tree merger_finish(struct tree_merger *merger)
{
    struct holder_tree *tree = &merger->tree;
    sharing_add_libraries(tree, &merger->sharings);
    for (size_t i = tree->snapshot_count - 1; i-- > 0;)
        settle(merger, i);
    adopt_strays(tree);
    families_rename(tree);
    if (tree->snapshot_count > 1)
        growers_find(tree);

    map_free(&merger->incomparable);
    vec_free(&merger->sharings);
    map_free(&merger->by_context);
    map_free(&merger->met);
    map_free(&merger->by_pattern);
    vec_free(&merger->next_namesake);
    return *tree;
}

struct holder_tree holder_tree_load(struct snapshot *const *snapshots, size_t count)
{
    struct snapshot *last = snapshots[count - 1];
    struct tree_merger merger = merger_start(last->routes, count);
    merger.tree.first = snapshots[0];
    merger.tree.last = last;
    AUTO_HOLDER_LIST latest = snapshot_holders(last);
    merger_add(&merger, &latest, &(struct moves){0});
    for (size_t i = count - 1; i-- > 0;) {
        AUTO_HOLDER_LIST earlier = snapshot_holders(snapshots[i]);
        AUTO_MOVES moves = moves_find(snapshots[i], &earlier, last, &latest);
        merger_add(&merger, &earlier, &moves);
        if (!snapshot_native_is_comparable(snapshots[i], last))
            *map_entry(&merger.incomparable, i) = 0;
    }
    moves_mark_rebound(&merger.tree);
    return merger_finish(&merger);
}
