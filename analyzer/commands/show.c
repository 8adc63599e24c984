#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/resolve.h"
#include "analyzer/memory/traces.h"
#include "common/format.h"

enum {
    MOST_SORTED = 10000,
    MOST_FRAMES = 6,
};

static void say_state(struct report *report, const struct object *object)
{
    AUTO_TEXT state = {0};
    int generation = object_generation(object->flags);
    if (object->flags & OBJECT_IMMORTAL)
        text_append(&state, "immortal");
    else
        text_printf(&state, "refcount %s", format_count(object->refcount).text);
    if (generation < 0)
        text_append(&state, ", not tracked by the collector");
    else if (generation == GENERATION_FROZEN)
        text_append(&state, ", frozen");
    else
        text_printf(&state, ", generation %d", generation);
    if (object->flags & OBJECT_GARBAGE)
        text_append(&state, ", garbage");
    if (object->flags & OBJECT_UNEXPLAINED)
        text_append(&state, ", held only by C code");
    report_say(report, "  %s", text_string(&state));
}

static void say_allocation(struct report *report, struct snapshot *snapshot, uint32_t object)
{
    int64_t trace = trace_of_object(snapshot, object);
    AUTO_TEXT stack = {0};
    trace_append(&stack, snapshot, trace, MOST_FRAMES);
    if (trace >= 0)
        report_say(report, "  allocated at %s", text_string(&stack));
    report_extra(report, "allocated_at", trace_nested(snapshot, trace));
}

/* Returns the object's __dict__ if it comes to that within the limit, or else NONE. Of a __dict__
 * it lists the biggest entries first, and leaves out the references to the names. */
static uint32_t list_references(struct section *section, struct snapshot *snapshot, uint32_t source,
                                bool is_namespace, size_t limit)
{
    uint32_t dict = NONE;
    bool by_size = is_namespace && object_get(snapshot, source).length <= MOST_SORTED;
    AUTO_QUERY query =
        query_with(snapshot,
                   by_size ? SELECT_REFERENCES "JOIN object AS o ON o.id = e.dst WHERE e.src = ?1 "
                                               "ORDER BY o.retained DESC, e.ord"
                           : SELECT_REFERENCES "WHERE e.src = ?1 ORDER BY e.ord",
                   source);
    while (query_next(&query)) {
        struct reference reference = reference_read(&query);
        if (is_namespace && reference.label.form >= LABEL_INTERNAL)
            continue;
        if (!section_has_room(section, limit)) {
            section->omitted = OMITTED_SOME;
            return NONE;
        }
        if (reference.label.form == LABEL_NAMESPACE)
            dict = reference.target;
        struct object target = object_get(snapshot, reference.target);
        cells_reference(section, &reference);
        cells_object(section, &target);
        cells_content(section, snapshot, &target);
    }
    return dict;
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        REFERENCE_COLUMNS, OBJECT_COLUMNS, CONTENT_COLUMNS, {0}};
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object object;
    if (!resolve_one(&finder, request->arguments.items[0], report, &object, error))
        return false;
    say_subject(report, &finder, &object);
    say_state(report, &object);
    say_allocation(report, snapshot, object.id);
    report_break(report);

    struct section *section = report_section(report, "rows", columns);
    uint32_t dict = list_references(section, snapshot, object.id, false, request->limit);
    if (dict != NONE)
        list_references(section, snapshot, dict, true, request->limit);
    return true;
}

const struct command command_show = {
    .name = "show",
    .usage = "SNAPSHOT OBJ",
    .purpose = "one object, and what it refers to",
    .help = "OBJ is an address, in hex or as id() prints it, or a path as pyheapq prints it.\n"
            "Of the objects that match a pattern, it takes the one that retains most.\n\n"
            "Examples:\n"
            "  pyheapq show heap.db 'app.ROWS[3]'\n"
            "  pyheapq show heap.db 0x7f3a5c0e1d50\n",
    .snapshots = {1, 1},
    .arguments = {1, 1},
    .run = run,
};
