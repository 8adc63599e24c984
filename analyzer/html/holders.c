#include "analyzer/html/data.h"
#include "analyzer/wording/objectless.h"
#include "common/format.h"

/* A parent is at least as big as its children, and has a lower index, so it stays before them. */
static int compare_subtrees(const void *first, const void *second)
{
    const struct subtree *a = first;
    const struct subtree *b = second;
    return subtree_weight(a) != subtree_weight(b) ? COMPARE(subtree_weight(b), subtree_weight(a))
                                                  : COMPARE(a->holder, b->holder);
}

static const char *kind_of(const struct holder_node *holder)
{
    if (holder->flags & (HOLDER_GARBAGE | HOLDER_EXTERNAL | HOLDER_OBJECTLESS))
        return "unheld";
    if (holder->flags & HOLDER_OVERHEAD)
        return "overhead";
    return holder->owner_count > 0 ? "shared" : "data";
}

/* What a holder is, if it has no objects to count. */
static json_t *meaning_of(const struct holder_tree *tree, uint32_t holder)
{
    unsigned flags = tree->holders.items[holder].flags;
    int64_t threads = holder_latest(tree, holder)->entries;
    if (flags & HOLDER_THREADS)
        return json_sprintf("%s thread%s", format_count(threads).text, plural(threads));
    return json_string(flags & HOLDER_OBJECTLESS ? holder_kind_meaning(flags) : "");
}

/* holders.js names these fields. */
static json_t *node_of(const struct holder_tree *tree, const struct subtree *sum, int64_t parent)
{
    const struct holder_node *holder = &tree->holders.items[sum->holder];
    const char *hop = holder_hops(tree, sum->holder);
    struct hop first = routes_first_hop(tree->routes, holder->route);
    bool names_package = holder->parent == NONE && first.kind == HOP_MODULE;
    return json_pack("[I I o b o I I I I s b o b o]", (json_int_t)sum->holder, (json_int_t)parent,
                     page_text(hop), hop != holder_path(tree, holder), page_text(holder->type),
                     (json_int_t)holder_latest(tree, sum->holder)->count, (json_int_t)sum->size,
                     (json_int_t)sum->native, (json_int_t)sum->growth, kind_of(holder),
                     (holder->flags & HOLDER_GUESSED) != 0,
                     page_text(names_package ? first.text : ""),
                     (holder->flags & HOLDER_ESTIMATED) != 0, meaning_of(tree, sum->holder));
}

json_t *page_holders(const struct holder_tree *tree, size_t limit)
{
    size_t count = tree->holders.count;
    AUTO_FREE struct subtree *sums = subtrees_sum(tree);
    vec_sort_items(NULL, sums, count, sizeof *sums, compare_subtrees);
    AUTO_FREE int64_t *numbers = NEW_ARRAY(NULL, int64_t, count); /* from 1; the heap is 0 */
    json_t *nodes = json_array();
    int64_t omitted = 0;
    struct subtree all = {0};
    for (size_t i = 0; i < count; i++)
        if (tree->holders.items[sums[i].holder].parent == NONE)
            subtree_add(&all, &sums[i]);
    for (size_t i = 0; i < count && subtree_weight(&sums[i]) > 0; i++) {
        uint32_t parent = tree->holders.items[sums[i].holder].parent;
        if (json_array_size(nodes) >= limit || (parent != NONE && numbers[parent] == 0)) {
            omitted++;
            continue;
        }
        json_array_append_new(nodes, node_of(tree, &sums[i], parent != NONE ? numbers[parent] : 0));
        numbers[sums[i].holder] = (int64_t)json_array_size(nodes);
    }
    return json_pack("{so sI sI sI sI}", "nodes", nodes, "omitted", (json_int_t)omitted, "size",
                     (json_int_t)all.size, "native", (json_int_t)all.native, "growth",
                     (json_int_t)all.growth);
}
