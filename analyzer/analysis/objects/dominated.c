#include "analyzer/analysis/objects/dominated.h"

/* The snapshot's index has an object's children by their retained sizes alone. So the heaviest are
 * among the first of those, or among the few objects that have native bytes, which are read whole.
 */
struct natives {
    VEC(struct dominated) list; /* by dominator, and then the heaviest first */
    struct map first;           /* by dominator: a place in the list */
};

static int compare_entries(const void *first, const void *second)
{
    const struct dominated *a = first;
    const struct dominated *b = second;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->object, b->object);
}

static int compare_siblings(const void *first, const void *second)
{
    const struct dominated *a = first;
    const struct dominated *b = second;
    return a->dominator != b->dominator ? COMPARE(a->dominator, b->dominator)
                                        : compare_entries(a, b);
}

static struct natives natives_load(struct snapshot *snapshot, uint32_t top)
{
    struct natives natives = {0};
    if (top != NONE && snapshot_object(snapshot, top).native == 0)
        return natives;
    AUTO_CURSOR struct object_cursor cursor = snapshot_objects_with_native(snapshot);
    for (struct object_outline object; objects_next(&cursor, &object);)
        vec_push(&natives.list,
                 (struct dominated){object.id, object.dominator, object.weight, 0, NONE, NONE});
    vec_sort(&natives.list, compare_siblings);
    for (uint32_t i = (uint32_t)natives.list.count; i-- > 0;)
        *map_entry(&natives.first, natives.list.items[i].dominator) = i;
    return natives;
}

static void natives_free(struct natives *natives)
{
    vec_free(&natives->list);
    map_free(&natives->first);
}

static void add_child(struct dominated_tree *tree, struct dominated parent, uint32_t child,
                      int64_t weight)
{
    vec_push(&tree->list, (struct dominated){child, parent.object, MIN(weight, parent.weight),
                                             parent.depth + 1, NONE, NONE});
}

/* Adds the `most` heaviest, and perhaps as many more. */
static void add_children(struct snapshot *snapshot, const struct natives *natives,
                         struct dominated parent, size_t most, struct dominated_tree *tree)
{
    AUTO_MAP added = {0};
    for (size_t i = map_get(&natives->first, parent.object);
         i < natives->list.count && natives->list.items[i].dominator == parent.object &&
         added.count < most;
         i++) {
        add_child(tree, parent, natives->list.items[i].object, natives->list.items[i].weight);
        *map_entry(&added, natives->list.items[i].object) = 0;
    }
    AUTO_CURSOR struct object_cursor cursor = snapshot_dominated_by_size(snapshot, parent.object);
    struct object_outline child;
    for (size_t i = 0; i < most && objects_next(&cursor, &child); i++)
        if (map_get(&added, child.id) == NONE)
            add_child(tree, parent, child.id, child.retained);
}

static void link_entries(struct dominated_tree *tree)
{
    struct dominated *list = tree->list.items;
    AUTO_MAP by_object = {0};
    for (uint32_t i = 0; i < tree->list.count; i++)
        *map_entry(&by_object, list[i].object) = i;
    for (uint32_t i = (uint32_t)tree->list.count; i-- > 0;) {
        uint32_t parent = map_get(&by_object, list[i].dominator);
        uint32_t *head = parent < i ? &list[parent].first_child : &tree->first;
        list[i].next_sibling = *head;
        *head = i;
    }
}

/* Level by level, keeping only the biggest so far. */
struct dominated_tree dominated_find(struct snapshot *snapshot, uint32_t top, uint64_t depth,
                                     size_t limit)
{
    struct dominated_tree tree = {.first = NONE};
    CLEANUP(natives_free) struct natives natives = natives_load(snapshot, top);
    add_children(snapshot, &natives, (struct dominated){.object = top, .weight = INT64_MAX},
                 limit + 1, &tree);
    for (size_t level = 1, start = 0; start < tree.list.count; level++) {
        size_t end = tree.list.count;
        if (end > snapshot->object_count) {
            snapshot_damaged(snapshot, "its dominators form a cycle");
            break;
        }
        if (end > limit) {
            vec_sort(&tree.list, compare_entries);
            end = tree.list.count = limit;
            start = 0;
            tree.is_cut = true;
        }
        for (size_t i = start; i < end && level < depth; i++)
            if (tree.list.items[i].depth == level)
                add_children(snapshot, &natives, tree.list.items[i], limit + 1, &tree);
        start = end;
    }
    vec_sort(&tree.list, compare_entries);
    link_entries(&tree);
    return tree;
}
