/* The limit is on the whole tree, so the rows are its biggest nodes within the depth. No node
 * retains more than its dominator, so those always form a tree themselves. */
#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/resolve.h"

/* From the top that is a module, its __dict__ and a global. */
enum {
    DEFAULT_DEPTH = 3,
    DEEPEST_INDENT = 24
};

struct entry {
    uint32_t object;
    uint32_t dominator;
    int64_t retained;
    uint32_t depth;
    uint32_t first_child; /* these are indexes of entries, or NONE */
    uint32_t next_sibling;
};

typedef VEC(struct entry) vec_entries;

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    if (a->retained != b->retained)
        return COMPARE(b->retained, a->retained);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->object, b->object);
}

static void add_children(struct snapshot *snapshot, struct entry parent, size_t most,
                         vec_entries *entries)
{
    AUTO_QUERY query = query_with(snapshot,
                                  "SELECT id, retained FROM object WHERE dominator IS "
                                  "nullif(?1, ?2) ORDER BY retained DESC",
                                  parent.object, NONE);
    for (size_t i = 0; i < most && query_next(&query); i++) {
        int64_t retained = query_amount(&query, 1);
        vec_push(entries,
                 (struct entry){query_object(&query, 0), parent.object,
                                MIN(retained, parent.retained), parent.depth + 1, NONE, NONE});
    }
    if (entries->count > snapshot->object_count)
        snapshot_damaged(snapshot, "its dominators form a cycle");
}

/* Level by level, keeping only the biggest so far. Returns whether any were dropped. */
static bool find_entries(struct request *request, uint32_t top, vec_entries *entries)
{
    struct snapshot *snapshot = request->snapshots.items;
    uint64_t depth = request->given & OPTION_DEPTH ? request->depth : DEFAULT_DEPTH;
    size_t most = request->limit + 1;
    bool dropped = false;
    add_children(snapshot, (struct entry){.object = top, .retained = INT64_MAX}, most, entries);
    for (size_t level = 1, start = 0; start < entries->count; level++) {
        size_t end = entries->count;
        if (end > request->limit) {
            vec_sort(entries, compare_entries);
            end = entries->count = request->limit;
            start = 0;
            dropped = true;
        }
        for (size_t i = start; i < end && level < depth; i++)
            if (entries->items[i].depth == level)
                add_children(snapshot, entries->items[i], most, entries);
        start = end;
    }
    vec_sort(entries, compare_entries);
    return dropped;
}

/* Returns the first entry of the top level. */
static uint32_t link_entries(vec_entries *entries)
{
    CLEANUP(map_free) struct map by_object = {0};
    for (uint32_t i = 0; i < entries->count; i++)
        *map_entry(&by_object, entries->items[i].object) = i;
    uint32_t first = NONE;
    for (uint32_t i = (uint32_t)entries->count; i-- > 0;) {
        uint32_t parent = map_get(&by_object, entries->items[i].dominator);
        uint32_t *head = parent < i ? &entries->items[parent].first_child : &first;
        entries->items[i].next_sibling = *head;
        *head = i;
    }
    return first;
}

static void list_as_tree(struct section *section, struct pathfinder *finder, vec_entries *entries)
{
    AUTO_VEC vec_u32 pending = {0};
    vec_push(&pending, link_entries(entries));
    while (pending.count > 0) {
        uint32_t index = vec_pop(&pending);
        if (index == NONE)
            continue;
        const struct entry *entry = &entries->items[index];
        struct object object = object_get(finder->snapshot, entry->object);
        AUTO_PATH path = path_find(finder, entry->object, PATH_HOPS_LISTED);
        cells_object(section, &object);
        cell_printf(section, "%*s%s%s", 2 * (int)MIN(entry->depth - 1, DEEPEST_INDENT), "",
                    text_string(&path.text), guess_mark(path.guessed));
        vec_push(&pending, entry->next_sibling);
        vec_push(&pending, entry->first_child);
    }
}

static void list_by_size(struct section *section, struct pathfinder *finder,
                         const vec_entries *entries)
{
    vec_each (entry, entries) {
        struct object object = object_get(finder->snapshot, entry->object);
        bool dominated = entry->dominator != NONE;
        cells_object(section, &object);
        cells_path_of(section, finder, entry->object);
        cell_integer(section, entry->depth);
        cell_integer_if(section, dominated,
                        dominated ? (int64_t)object_get(finder->snapshot, entry->dominator).address
                                  : 0);
    }
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column tree_columns[] = {
        OBJECT_COLUMNS, {NULL, "PATH", UNIT_PLAIN, false}, {0}};
    static const struct column row_columns[] = {OBJECT_COLUMNS,
                                                PATH_COLUMNS("path", "PATH"),
                                                {"depth", NULL, UNIT_PLAIN, false},
                                                {"dominator", NULL, UNIT_ADDRESS, false},
                                                {0}};
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    struct object top = {.id = NONE};
    if (request->arguments.count > 0) {
        if (!resolve_one(&finder, request->arguments.items[0], report, &top, error))
            return false;
        say_subject(report, &finder, &top);
        report_break(report);
    }
    AUTO_VEC vec_entries entries = {0};
    bool dropped = find_entries(request, top.id, &entries);
    if (entries.count == 0)
        report_say(report, "No other object is freed with it.");
    struct section *section =
        report_section(report, "rows", report->for_readers ? tree_columns : row_columns);
    section->omitted = dropped ? OMITTED_SOME : 0;
    if (report->for_readers)
        list_as_tree(section, &finder, &entries);
    else
        list_by_size(section, &finder, &entries);
    return true;
}

const struct command command_dominators = {
    .name = "dominators",
    .usage = "SNAPSHOT [OBJ] [--depth N]",
    .purpose = "the objects that retain most, as a tree",
    .help = "Each object is under the one that it would be freed with. With OBJ, the tree\n"
            "is that of the objects under it.\n\n"
            "      --depth N      go down N levels (3 by default), or all for 0\n\n"
            "Examples:\n"
            "  pyheapq dominators heap.db\n"
            "  pyheapq dominators heap.db app.CACHE --depth 1\n",
    .snapshots = {1, 1},
    .arguments = {0, 1},
    .options = OPTION_DEPTH,
    .run = run,
};
