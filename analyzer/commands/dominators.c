#include "analyzer/analysis/objects/dominated.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"

/* From the top that is a module, its __dict__ and a global. */
enum {
    DEFAULT_DEPTH = 3,
    DEEPEST_INDENT = 24
};

static void list_as_tree(struct section *section, struct pathfinder *finder,
                         const struct dominated_tree *tree)
{
    AUTO_VEC vec_u32 pending = {0};
    vec_push(&pending, tree->first);
    while (pending.count > 0) {
        uint32_t index = vec_pop(&pending);
        if (index == NONE)
            continue;
        const struct dominated *entry = &tree->list.items[index];
        struct object_row object = snapshot_object(finder->snapshot, entry->object);
        AUTO_PATH path = path_find(finder, entry->object, PATH_HOPS_LISTED);
        cells_object(section, &object);
        cell_printf(section, "%*s%s%s", 2 * (int)MIN(entry->depth - 1, DEEPEST_INDENT), "",
                    text_string(&path.text), guess_mark(path.guessed));
        vec_push(&pending, entry->next_sibling);
        vec_push(&pending, entry->first_child);
    }
}

static void list_by_size(struct section *section, struct pathfinder *finder,
                         const struct dominated_tree *tree)
{
    vec_each (entry, &tree->list) {
        struct object_row object = snapshot_object(finder->snapshot, entry->object);
        bool dominated = entry->dominator != NONE;
        cells_object(section, &object);
        cells_path_of(section, finder, entry->object);
        cell_integer(section, entry->depth);
        cell_integer_if(
            section, dominated,
            dominated ? (int64_t)snapshot_object(finder->snapshot, entry->dominator).address : 0);
    }
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column tree_columns[] = {
        OBJECT_COLUMNS, {NULL, "PATH", UNIT_PLAIN, false}, {0}};
    static const struct column row_columns[] = {OBJECT_COLUMNS,
                                                PATH_COLUMNS("path", "PATH"),
                                                {"depth", NULL, UNIT_PLAIN, false},
                                                {"dominator", NULL, UNIT_ADDRESS, false},
                                                {0}};
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    struct object_row top = {.id = NONE};
    if (request->arguments.count > 0) {
        if (!say_subject(answer, &finder, request->arguments.items[0], &top, error))
            return false;
        answer_break(answer);
    }
    uint64_t depth = request->given & OPTION_DEPTH ? request->depth : DEFAULT_DEPTH;
    struct dominated_tree tree = dominated_find(finder.snapshot, top.id, depth, request->limit);
    if (tree.list.count == 0)
        answer_say(answer, "No other object is freed with it.");
    struct section *section =
        answer_section(answer, "rows", answer->for_readers ? tree_columns : row_columns);
    section->omitted = tree.is_cut ? OMITTED_SOME : 0;
    if (answer->for_readers)
        list_as_tree(section, &finder, &tree);
    else
        list_by_size(section, &finder, &tree);
    vec_free(&tree.list);
    return true;
}

const struct command command_dominators = {
    .name = "dominators",
    .usage = "SNAPSHOT [OBJ] [--depth N]",
    .purpose = "the objects that retain most, as a tree",
    .help = "Each object is under the one that it would be freed with. With OBJ, the tree\n"
            "is that of the objects under it. Native bytes count in the order.\n\n"
            "      --depth N      go down N levels (3 by default), or all for 0\n\n"
            "Examples:\n"
            "  pyheapq dominators heap.db\n"
            "  pyheapq dominators heap.db app.CACHE --depth 1\n",
    .snapshots = {1, 1},
    .arguments = {0, 1},
    .options = OPTION_DEPTH,
    .run = run,
};
