#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/resolve.h"
#include "analyzer/heap/subgraph.h"
#include "analyzer/heap/tally.h"
#include "common/format.h"

/* Looking up an object's subtree beats loading the heap if it is less than this part of it. */
enum {
    SMALL_PART = 4
};

static void tally_subtree(const struct type_names *types, uint32_t top, struct tally *tally)
{
    struct snapshot *snapshot = types->snapshot;
    AUTO_VEC vec_u32 pending = {0};
    vec_push(&pending, top);
    AUTO_QUERY itself = query_with(snapshot, "SELECT type, size FROM object WHERE id = ?1", top);
    if (query_next(&itself))
        tally_add(tally, type_names_read(types, &itself, 0), query_amount(&itself, 1));
    while (pending.count > 0) {
        uint32_t parent = vec_pop(&pending);
        AUTO_QUERY query = query_with(
            snapshot, "SELECT type, size, id, retained FROM object WHERE dominator = ?1", parent);
        while (query_next(&query)) {
            tally_add(tally, type_names_read(types, &query, 0), query_amount(&query, 1));
            if (query_amount(&query, 3) > query_amount(&query, 1))
                vec_push(&pending, query_object(&query, 2));
        }
        if (tally->count > snapshot->object_count)
            snapshot_damaged(snapshot, "its dominators form a cycle");
    }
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
static void tally_freed(const struct type_names *types, const vec_u32 *dropped, struct tally *tally)
{
    struct snapshot *snapshot = types->snapshot;
    AUTO_SUBGRAPH heap = subgraph_load(types, 0);
    AUTO_VEC vec_u32 roots = {0};
    AUTO_QUERY query = query_open(snapshot, "SELECT object FROM root WHERE ord = 0");
    while (query_next(&query))
        vec_push(&roots, query_object(&query, 0));
    if (snapshot->failed)
        return;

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
        if (!(node->flags & OBJECT_GARBAGE ? kept_garbage : kept)[index])
            tally_add(tally, node->type, node->size);
    }
}

static bool find_subjects(struct request *request, vec_u32 *objects, struct error *error)
{
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    if (request->arguments.count == 0 && request->type == NULL)
        return error_usage(error, "retained needs an object or --type");
    vec_each (argument, &request->arguments)
        if (!resolve_all(&finder, *argument, objects, error))
            return false;
    if (request->type != NULL) {
        AUTO_TYPE_CHOICE choice = {0};
        if (!type_choose(finder.snapshot, request->type, &choice, error))
            return false;
        AUTO_QUERY query =
            query_with_text(finder.snapshot, "SELECT id FROM object WHERE " TYPE_IS_CHOSEN,
                            text_string(&choice.ids));
        while (query_next(&query))
            vec_push(objects, query_object(&query, 0));
    }
    vec_sort(objects, compare_u32);
    size_t distinct = 0;
    vec_each (object, objects)
        if (distinct == 0 || objects->items[distinct - 1] != *object)
            objects->items[distinct++] = *object;
    objects->count = distinct;
    return true;
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {"count", "COUNT", UNIT_COUNT, false},
        {"size", "SIZE", UNIT_BYTES, false},
        {"type", "TYPE", UNIT_PLAIN, false},
        {0},
    };
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_VEC vec_u32 objects = {0};
    if (!find_subjects(request, &objects, error))
        return false;
    AUTO_NAMES names = {0};
    AUTO_TYPE_NAMES types = type_names_load(snapshot, &names);
    AUTO_TALLY tally = {0};
    int64_t heap = snapshot_fact(snapshot, "size");
    if (objects.count == 1 && object_get(snapshot, objects.items[0]).retained < heap / SMALL_PART)
        tally_subtree(&types, objects.items[0], &tally);
    else if (objects.count > 0)
        tally_freed(&types, &objects, &tally);
    tally_sort(&tally);

    int64_t count = (int64_t)objects.count;
    report_say(report, "Dropping %s object%s frees %s in %s object%s: %s of the heap.",
               format_count(count).text, plural(count), format_bytes(tally.size).text,
               format_count(tally.count).text, plural(tally.count),
               format_share(tally.size, heap).text);
    report_break(report);
    report_extra(report, "matches", json_integer(count));
    report_extra(report, "count", json_integer(tally.count));
    report_extra(report, "retained", json_integer(tally.size));
    struct section *section = report_section(report, "rows", columns);
    vec_each (row, &tally.rows) {
        if (!section_has_room(section, request->limit))
            continue;
        cell_integer(section, row->count);
        cell_integer(section, row->size);
        cell_text(section, intern_text(&names, (uint32_t)row->key));
    }
    return true;
}

const struct command command_retained = {
    .name = "retained",
    .usage = "SNAPSHOT [OBJ...] [--type T]",
    .purpose = "what would be freed with some objects, by type",
    .help = "That includes what they hold jointly, so it can be more than the sum of their\n"
            "retained sizes. A pattern stands for all the objects that match it.\n\n"
            "      --type T       take all instances of T: a name, a bare class name or a glob\n\n"
            "Examples:\n"
            "  pyheapq retained heap.db app.BY_ID app.BY_NAME\n"
            "  pyheapq retained heap.db 'app.CACHE[*].payload'\n"
            "  pyheapq retained heap.db --type Session\n",
    .snapshots = {1, 1},
    .arguments = {0, UNLIMITED},
    .options = OPTION_TYPE,
    .run = run,
};
