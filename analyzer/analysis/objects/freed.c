#include "analyzer/analysis/objects/freed.h"

#include "analyzer/analysis/objects/native.h"
#include "analyzer/analysis/objects/subgraph.h"
#include "schema/read/objects.h"
#include "schema/read/references.h"

/* Looking up an object's subtree beats loading the heap if it is less than this part of it. */
enum {
    SMALL_PART = 4
};

/* Counts the cursor's objects, and adds those that dominate others to `pending`. */
static void count_objects(const struct type_names *types, struct object_cursor cursor,
                          struct counter *counter, bool *freed, vec_u32 *pending)
{
    for (struct object_outline object; objects_next(&cursor, &object);) {
        counter_add(counter, type_names_get(types, object.type), object.size);
        freed[object.id] = true;
        if (object.retained > object.size)
            vec_push(pending, object.id);
    }
    cursor_close(&cursor);
}

static void count_subtree(const struct type_names *types, uint32_t top, struct counter *counter,
                          bool *freed)
{
    struct snapshot *snapshot = types->snapshot;
    AUTO_VEC vec_u32 pending = {0};
    count_objects(types, snapshot_object_alone(snapshot, top), counter, freed, &pending);
    while (pending.count > 0 && counter->count <= snapshot->object_count)
        count_objects(types, snapshot_dominated(snapshot, vec_pop(&pending)), counter, freed,
                      &pending);
    if (counter->count > snapshot->object_count)
        snapshot_damaged(snapshot, "its dominators form a cycle");
}

/* Marks all that `starts` keep alive without passing a marked object. */
static void reach_from(const struct graph *graph, const vec_u32 *starts, bool *marked)
{
    AUTO_VEC vec_u32 stack = {0};
    vec_each (start, starts)
        if (!marked[*start])
            vec_push(&stack, *start);
    graph_reach(graph, &stack, marked);
}

/* What is freed is what the roots no longer reach. Garbage counts as held by the entries of its
 * cycles, as in the dominator tree, and holds nothing that is alive. */
static void count_unreached(const struct type_names *types, const vec_u32 *dropped,
                            struct counter *counter, bool *freed)
{
    struct snapshot *snapshot = types->snapshot;
    AUTO_SUBGRAPH heap = subgraph_load(types, 0);
    if (heap.graph.node_count != snapshot->object_count) { /* so that nodes are objects */
        snapshot_damaged(snapshot, "an object is missing");
        return;
    }
    AUTO_VEC vec_u32 roots = {0};
    AUTO_CURSOR struct root_cursor cursor = snapshot_roots(snapshot, ROOT_EXTERNAL);
    for (struct root_row root; roots_next(&cursor, &root);)
        vec_push(&roots, root.object);

    uint32_t count = heap.graph.node_count;
    AUTO_FREE bool *kept = NEW_ARRAY(NULL, bool, count);
    AUTO_FREE bool *kept_garbage = NEW_ARRAY(NULL, bool, count);
    for (uint32_t node = 0; node < count; node++)
        kept_garbage[node] = !(heap.nodes.items[node].flags & OBJECT_GARBAGE);
    AUTO_VEC vec_u32 entries = {0};
    graph_find_entries(&heap.graph, kept_garbage, NULL, &entries);

    vec_each (object, dropped)
        kept[*object] = kept_garbage[*object] = true;
    reach_from(&heap.graph, &roots, kept);
    reach_from(&heap.graph, &entries, kept_garbage);
    vec_each (object, dropped)
        kept[*object] = kept_garbage[*object] = false;

    for (uint32_t index = 0; index < count; index++) {
        const struct node *node = &heap.nodes.items[index];
        freed[index] = !(node->flags & OBJECT_GARBAGE ? kept_garbage : kept)[index];
        if (freed[index])
            counter_add(counter, node->type, node->size);
    }
}

struct counter freed_count(const struct type_names *types, const vec_u32 *dropped, int64_t *kept)
{
    struct snapshot *snapshot = types->snapshot;
    struct counter counter = {0};
    AUTO_FREE bool *freed = NEW_ARRAY(NULL, bool, snapshot->object_count);
    if (dropped->count == 1 &&
        snapshot_object(snapshot, dropped->items[0]).retained < snapshot->facts.size / SMALL_PART)
        count_subtree(types, dropped->items[0], &counter, freed);
    else if (dropped->count > 0)
        count_unreached(types, dropped, &counter, freed);

    AUTO_NATIVE_CHARGES charges = native_freed(snapshot, freed);
    vec_each (charge, &charges.list)
        counter_add_native(&counter, type_names_get(types, charge->type), charge->bytes);
    *kept = charges.kept;
    counter_sort(&counter);
    return counter;
}
