#include "analyzer/analysis/objects/freed.h"

#include "analyzer/analysis/objects/native.h"
#include "analyzer/analysis/objects/subgraph.h"
#include "schema/read/objects.h"
#include "schema/read/references.h"

/* Looking up an object's subtree beats loading the heap if it is less than this part of it. */
enum {
    SMALL_PART = 4
};

/* What is found to be freed. */
struct tally {
    const struct type_names *types;
    struct counter counter;
    struct native_charges charges;
    bool *freed; /* by object */
};

/* Counts the cursor's objects, and adds those that dominate others to `pending`. */
static void count_objects(struct tally *tally, struct object_cursor cursor, vec_u32 *pending)
{
    for (struct object_outline object; objects_next(&cursor, &object);) {
        counter_add(&tally->counter, type_names_get(tally->types, object.type), object.size);
        tally->freed[object.id] = true;
        if (object.native > 0)
            vec_push(&tally->charges.list,
                     (struct native_charge){object.id, object.type, object.native});
        if (object.retained > object.size)
            vec_push(pending, object.id);
    }
    cursor_close(&cursor);
}

static void count_subtree(struct tally *tally, uint32_t top)
{
    struct snapshot *snapshot = tally->types->snapshot;
    AUTO_VEC vec_u32 pending = {0};
    count_objects(tally, snapshot_object_alone(snapshot, top), &pending);
    while (pending.count > 0 && tally->counter.count <= snapshot->object_count)
        count_objects(tally, snapshot_dominated(snapshot, vec_pop(&pending)), &pending);
    if (tally->counter.count > snapshot->object_count)
        snapshot_damaged(snapshot, "its dominators form a cycle");
    AUTO_SHARE_LIST shares = snapshot_shares(snapshot);
    native_add_shares(&tally->charges, &shares, tally->freed);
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
static void count_unreached(struct tally *tally, const vec_u32 *dropped)
{
    struct snapshot *snapshot = tally->types->snapshot;
    AUTO_SUBGRAPH heap = subgraph_load(tally->types, 0);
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
        tally->freed[index] = !(node->flags & OBJECT_GARBAGE ? kept_garbage : kept)[index];
        if (tally->freed[index])
            counter_add(&tally->counter, node->type, node->size);
    }
    tally->charges = native_freed(snapshot, tally->freed);
}

struct counter freed_count(const struct type_names *types, const vec_u32 *dropped, int64_t *kept)
{
    struct snapshot *snapshot = types->snapshot;
    AUTO_FREE bool *freed = NEW_ARRAY(NULL, bool, snapshot->object_count);
    struct tally tally = {types, .freed = freed};
    if (dropped->count == 1 &&
        snapshot_object(snapshot, dropped->items[0]).retained < snapshot->facts.size / SMALL_PART)
        count_subtree(&tally, dropped->items[0]);
    else if (dropped->count > 0)
        count_unreached(&tally, dropped);

    AUTO_NATIVE_CHARGES charges = tally.charges;
    vec_each (charge, &charges.list)
        counter_add_native(&tally.counter, type_names_get(types, charge->type), charge->bytes);
    *kept = charges.kept;
    counter_sort(&tally.counter);
    return tally.counter;
}
