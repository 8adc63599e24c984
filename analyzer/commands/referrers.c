#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/resolve.h"

/* Returns the object whose __dict__ the reference is an entry of, or NONE. */
static uint32_t namespace_owner(struct snapshot *snapshot, const struct reference *reference,
                                const struct object *source)
{
    enum label_form form = reference->label.form;
    if ((form != LABEL_ATTRIBUTE && form != LABEL_DATA_ATTRIBUTE) || source->length < 0)
        return NONE;
    AUTO_QUERY query =
        query_with(snapshot, "SELECT src FROM edge WHERE dst = ?1 AND form >> ?2 = ?3", source->id,
                   EDGE_KIND_BITS, LABEL_NAMESPACE);
    return query_next(&query) ? query_object(&query, 0) : NONE;
}

static void add_referrer(struct section *section, struct pathfinder *finder,
                         const struct reference *reference)
{
    struct object source = object_get(finder->snapshot, reference->source);
    uint32_t owner = namespace_owner(finder->snapshot, reference, &source);
    struct object shown = owner != NONE ? object_get(finder->snapshot, owner) : source;
    cells_object(section, &shown);
    cells_reference(section, reference);
    cell_integer_if(section, owner != NONE, (int64_t)source.address);
    cells_path_of(section, finder, shown.id);
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {OBJECT_COLUMNS,
                                            REFERENCE_COLUMNS,
                                            {"via", NULL, UNIT_ADDRESS, false},
                                            PATH_COLUMNS("path", "FROM"),
                                            {0}};
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object object;
    if (!resolve_one(&finder, request->arguments.items[0], report, &object, error))
        return false;
    say_subject(report, &finder, &object);
    report_break(report);

    struct section *section = report_section(report, "rows", columns);
    AUTO_QUERY query = query_with(snapshot, SELECT_REFERENCES "WHERE e.dst = ?1", object.id);
    while (query_next(&query)) {
        if (!section_has_room(section, request->limit)) {
            section->omitted = OMITTED_SOME;
            break;
        }
        struct reference reference = reference_read(&query);
        add_referrer(section, &finder, &reference);
    }
    if (section_row_count(section) == 0) {
        report_say(report, "No object refers to it.");
        report_break(report);
    }
    list_roots(report, snapshot, object.id);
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
