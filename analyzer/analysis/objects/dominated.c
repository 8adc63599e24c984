#include "analyzer/analysis/objects/dominated.h"

static int compare_entries(const void *first, const void *second)
{
    const struct dominated *a = first;
    const struct dominated *b = second;
    if (a->retained != b->retained)
        return COMPARE(b->retained, a->retained);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->object, b->object);
}

static void add_children(struct snapshot *snapshot, struct dominated parent, size_t most,
                         struct dominated_tree *tree)
{
    AUTO_CURSOR struct object_cursor cursor = snapshot_dominated_by_size(snapshot, parent.object);
    struct object_outline child;
    for (size_t i = 0; i < most && objects_next(&cursor, &child); i++)
        vec_push(&tree->list,
                 (struct dominated){child.id, parent.object, MIN(child.retained, parent.retained),
                                    parent.depth + 1, NONE, NONE});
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
    add_children(snapshot, (struct dominated){.object = top, .retained = INT64_MAX}, limit + 1,
                 &tree);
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
                add_children(snapshot, tree.list.items[i], limit + 1, &tree);
        start = end;
    }
    vec_sort(&tree.list, compare_entries);
    link_entries(&tree);
    return tree;
}
