#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"

/* Returns the object whose __dict__ the reference is an entry of, or NONE. */
static uint32_t namespace_owner(struct snapshot *snapshot, const struct reference_row *reference,
                                const struct object_row *source)
{
    enum label_form form = reference->label.form;
    if ((form != LABEL_ATTRIBUTE && form != LABEL_DATA_ATTRIBUTE) || source->length < 0)
        return NONE;
    return snapshot_dict_owner(snapshot, source->id);
}

static void add_referrer(struct section *section, struct pathfinder *finder,
                         const struct reference_row *reference)
{
    struct object_row source = snapshot_object(finder->snapshot, reference->source);
    uint32_t owner = namespace_owner(finder->snapshot, reference, &source);
    struct object_row shown = owner != NONE ? snapshot_object(finder->snapshot, owner) : source;
    cells_object(section, &shown);
    cells_reference(section, reference);
    cell_integer_if(section, owner != NONE, (int64_t)source.address);
    cells_path_of(section, finder, shown.id);
}

static void list_roots(struct answer *answer, struct snapshot *snapshot, uint32_t object)
{
    static const struct column columns[] = {
        {"kind", "ROOT", UNIT_PLAIN, false},
        {"label", "HELD AS", UNIT_PLAIN, false},
        {0},
    };
    static const char *const kinds[ROOT_KIND_COUNT] = {"module", "frame", "thread",   "interpreter",
                                                       "static", "stack", "immortal", "external"};
    struct section *section = answer_section(answer, "roots", columns);
    AUTO_CURSOR struct root_cursor cursor = snapshot_roots_of(snapshot, object);
    for (struct root_row root; roots_next(&cursor, &root);) {
        cell_text(section, kinds[root.kind]);
        cell_text(section, routes_text(snapshot->routes, root.route));
    }
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {OBJECT_COLUMNS,
                                            REFERENCE_COLUMNS,
                                            {"via", NULL, UNIT_ADDRESS, false},
                                            PATH_COLUMNS("path", "FROM"),
                                            {0}};
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object_row object;
    if (!say_subject(answer, &finder, request->arguments.items[0], &object, error))
        return false;
    answer_break(answer);

    struct section *section = answer_section(answer, "rows", columns);
    AUTO_CURSOR struct reference_cursor cursor = snapshot_references_to(snapshot, object.id);
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        if (!section_has_room(section, request->limit)) {
            section->omitted = OMITTED_SOME;
            break;
        }
        add_referrer(section, &finder, &reference);
    }
    if (section_row_count(section) == 0) {
        answer_say(answer, "No object refers to it.");
        answer_break(answer);
    }
    list_roots(answer, snapshot, object.id);
    return true;
}

const struct command command_referrers = {
    .name = "referrers",
    .usage = "SNAPSHOT OBJ",
    .purpose = "the objects and roots that refer to an object",
    .help = "An entry of a __dict__ is listed as an attribute of the object that has the dict.\n\n"
            "Example:\n"
            "  pyheapq referrers heap.db 'app.ROWS[3]'\n",
    .snapshots = {1, 1},
    .arguments = {1, 1},
    .run = run,
};
