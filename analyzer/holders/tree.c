#include "analyzer/holders/tree.h"

#include <string.h>
#include <xxhash.h>

#include "analyzer/holders/families.h"
#include "analyzer/holders/moves.h"

enum {
    LONGEST_PATTERN = 4096
};

/* A snapshot can have several holders of one pattern and type: its namesakes. They differ in who
 * shares them or an object above them, which is their context. */
struct loader {
    struct holder_tree *tree;
    struct map by_context;
    struct map by_pattern; /* the first of the namesakes */
    vec_u32 next_namesake;
    vec_moves moves; /* of the snapshot being loaded */
};

/* One snapshot's holder, by its id there. */
struct stored {
    uint32_t holder;
    uint64_t context;
};

typedef VEC(struct stored) vec_stored;

uint64_t hash_string(const char *string, uint64_t seed)
{
    return XXH3_64bits_withSeed(string, strlen(string), seed);
}

static uint64_t hash_owners(struct snapshot *snapshot, int64_t id)
{
    uint64_t hash = 0;
    AUTO_QUERY query = query_with(snapshot,
                                  "SELECT h.path FROM holder_owner AS o JOIN holder AS h "
                                  "ON h.id = o.owner WHERE o.holder = ?1",
                                  id);
    while (query_next(&query))
        hash += hash_string(query_text(&query, 0), 0);
    return hash;
}

enum column_index {
    ID,
    PARENT,
    PATH,
    TYPE,
    FLAGS,
    COUNT,
    SIZE,
    NATIVE,
    ENTRIES,
    FORM,
    FOLDED,
    EXAMPLE,
    DETAIL,
    VARIABLE = DETAIL + 3,
};

static uint32_t add_holder(struct loader *loader, const struct query *query, uint32_t parent,
                           uint64_t pattern)
{
    struct holder_tree *tree = loader->tree;
    uint32_t index = (uint32_t)tree->holders.count;
    vec_push(&tree->holders,
             (struct holder){
                 .parent = parent,
                 .path = query_kept(query, PATH),
                 .type = query_kept(query, TYPE),
                 .flags = (unsigned)query_integer(query, FLAGS),
                 .form = (int)query_integer(query, FORM),
                 .folded = query_amount(query, FOLDED),
                 .example = query->snapshot == tree->last ? query_object(query, EXAMPLE) : NONE,
                 .detail = detail_read(query, DETAIL),
                 .variable = detail_read(query, VARIABLE),
             });
    for (size_t i = 0; i < tree->snapshot_count; i++)
        vec_push(&tree->measures, (struct measure){0});
    vec_push(&loader->next_namesake, NONE);
    uint32_t *first = map_entry(&loader->by_pattern, pattern);
    if (*first == NONE) {
        *first = index;
    } else {
        loader->next_namesake.items[index] = loader->next_namesake.items[*first];
        loader->next_namesake.items[*first] = index;
    }
    return index;
}

static struct stored place_row(struct loader *loader, const struct query *query,
                               struct stored parent, bool gives_shape)
{
    AUTO_TEXT scratch = {0};
    uint64_t type = hash_string(query_text(query, TYPE), 0);
    uint64_t pattern = hash_string(query_text(query, PATH), type);
    if (map_get(&loader->by_pattern, pattern) == NONE) {
        uint64_t moved =
            hash_string(moves_translate(&loader->moves, query_text(query, PATH), &scratch), type);
        pattern = map_get(&loader->by_pattern, moved) != NONE ? moved : pattern;
    }
    struct stored row = {.context = parent.context};
    if (query_integer(query, FLAGS) & HOLDER_JOINT)
        row.context = hash_owners(query->snapshot, query_integer(query, ID));
    uint64_t key = pattern ^ hash_mix(row.context);
    row.holder = gives_shape ? NONE : map_get(&loader->by_context, key);
    if (row.holder == NONE && !gives_shape)
        row.holder = map_get(&loader->by_pattern, pattern);
    if (row.holder == NONE) {
        row.holder = add_holder(loader, query, parent.holder, pattern);
        *map_entry(&loader->by_context, key) = row.holder;
    }
    return row;
}

/* Only the holders from `first_new` on take their owners from this snapshot. */
static void load_owners(struct holder_tree *tree, struct snapshot *snapshot, const vec_stored *rows,
                        size_t first_new)
{
    AUTO_QUERY query = query_open(snapshot, "SELECT holder, owner FROM holder_owner ORDER BY 1, 2");
    while (query_next(&query)) {
        uint64_t id = (uint64_t)query_integer(&query, 0);
        uint64_t owner = (uint64_t)query_integer(&query, 1);
        if (id == 0 || id >= rows->count || owner == 0 || owner >= rows->count) {
            snapshot_damaged(snapshot, "a holder's id is out of range");
            return;
        }
        struct holder *holder = &tree->holders.items[rows->items[id].holder];
        if (holder->owner_count == 0)
            holder->first_owner = (uint32_t)tree->owners.count;
        if (rows->items[id].holder >= first_new &&
            holder->first_owner + holder->owner_count == tree->owners.count) {
            vec_push(&tree->owners, rows->items[owner].holder);
            holder->owner_count++;
        }
    }
}

static void load_snapshot(struct loader *loader, struct snapshot *snapshot, size_t index)
{
    struct holder_tree *tree = loader->tree;
    size_t first_new = tree->holders.count;
    vec_free(&loader->moves);
    if (snapshot != tree->last)
        loader->moves = moves_find(snapshot, tree->last);
    AUTO_VEC vec_stored rows = {0};
    vec_push(&rows, (struct stored){.holder = NONE});
    AUTO_QUERY query = query_open(
        snapshot, "SELECT h.id, h.parent, h.path, t.name, h.flags, h.count, h.size, h.native, "
                  "h.entries, coalesce(h.form, -1), h.folded, h.example, d.name, d.file, d.line, "
                  "NULL, h.file, h.line FROM holder AS h LEFT JOIN type AS t ON t.id = h.type "
                  "LEFT JOIN detail AS d ON d.id = h.detail ORDER BY h.id");
    while (query_next(&query)) {
        uint64_t parent_id = (uint64_t)query_integer(&query, PARENT);
        if ((uint64_t)query_integer(&query, ID) != rows.count || parent_id >= rows.count) {
            snapshot_damaged(snapshot, "its holders are out of order");
            return;
        }
        struct stored parent = rows.items[parent_id];
        struct stored row = place_row(loader, &query, parent, index == tree->snapshot_count - 1);
        vec_push(&rows, row);
        struct measure own = {query_amount(&query, COUNT), query_amount(&query, SIZE),
                              query_amount(&query, NATIVE), query_amount(&query, ENTRIES)};
        measure_add(holder_measure(tree, row.holder, index), &own, 1);
        /* Native bytes are stored with those of the holders below. */
        if (parent.holder != NONE)
            holder_measure(tree, parent.holder, index)->native -= own.native;
    }
    load_owners(tree, snapshot, &rows, first_new);
}

/* Moves part of an earlier measure from a holder that has since lost bytes to one that has gained.
 */
static void transfer(struct measure *loser, int64_t bytes, struct measure *gainer)
{
    double share = (double)bytes / (double)MAX(loser->size, bytes);
    struct measure part = {(int64_t)(share * (double)loser->count), bytes,
                           (int64_t)(share * (double)loser->native),
                           (int64_t)(share * (double)loser->entries)};
    measure_add(loser, &part, -1);
    measure_add(gainer, &part, 1);
}

static int64_t gain_since(const struct holder_tree *tree, uint32_t holder, size_t snapshot)
{
    return holder_latest(tree, holder)->size - holder_measure(tree, holder, snapshot)->size;
}

/* Objects that only moved between namesakes are neither a gain nor a loss. */
static void settle_namesakes(const struct loader *loader, uint32_t first, size_t snapshot)
{
    const struct holder_tree *tree = loader->tree;
    const uint32_t *next = loader->next_namesake.items;
    for (uint32_t loser = first, gainer = first; loser != NONE && gainer != NONE;) {
        int64_t lost = -gain_since(tree, loser, snapshot);
        int64_t gained = gain_since(tree, gainer, snapshot);
        if (lost <= 0)
            loser = next[loser];
        else if (gained <= 0)
            gainer = next[gainer];
        else
            transfer(holder_measure(tree, loser, snapshot), MIN(lost, gained),
                     holder_measure(tree, gainer, snapshot));
    }
}

static bool is_stray(const struct holder_tree *tree, const struct holder *holder)
{
    if (holder->form < 0 || holder->owner_count > 0 || (holder->flags & HOLDER_OTHER))
        return false;
    return holder->parent == NONE || (tree->holders.items[holder->parent].flags & HOLDER_OVERHEAD);
}

static void adopt_strays(struct holder_tree *tree)
{
    CLEANUP(map_free) struct map by_path = {0};
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        struct holder *holder = &tree->holders.items[i];
        size_t length = strlen(holder->path);
        for (size_t end = is_stray(tree, holder) ? MIN(length, LONGEST_PATTERN) : 0; end-- > 1;) {
            if (holder->path[end] != '.' && holder->path[end] != '[')
                continue;
            uint32_t above = map_get(&by_path, XXH3_64bits(holder->path, end));
            if (above != NONE) {
                holder->parent = above;
                break;
            }
        }
        uint32_t *known = map_entry(&by_path, XXH3_64bits(holder->path, length));
        if (*known == NONE || holder_latest(tree, i)->count > holder_latest(tree, *known)->count)
            *known = i;
    }
}

struct holder_tree holder_tree_load(struct snapshot *snapshots, size_t count)
{
    struct holder_tree tree = {.last = &snapshots[count - 1], .snapshot_count = count};
    struct loader loader = {.tree = &tree};
    for (size_t i = count; i-- > 0;)
        load_snapshot(&loader, &snapshots[i], i);
    for (size_t slot = 0; slot < loader.by_pattern.capacity; slot++)
        for (size_t i = 0; loader.by_pattern.slots[slot].used && i + 1 < count; i++)
            settle_namesakes(&loader, loader.by_pattern.slots[slot].value, i);
    adopt_strays(&tree);
    families_rename(&tree);
    map_free(&loader.by_context);
    map_free(&loader.by_pattern);
    vec_free(&loader.next_namesake);
    vec_free(&loader.moves);
    return tree;
}

struct measure holder_change(const struct holder_tree *tree, uint32_t holder)
{
    struct measure change = *holder_latest(tree, holder);
    if (tree->snapshot_count > 1)
        measure_add(&change, holder_measure(tree, holder, 0), -1);
    return change;
}

void holder_tree_free(struct holder_tree *tree)
{
    vec_free(&tree->holders);
    vec_free(&tree->measures);
    vec_free(&tree->owners);
}
