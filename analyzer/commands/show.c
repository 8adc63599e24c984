#include "analyzer/analysis/objects/miss.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objectless.h"
#include "analyzer/wording/objects.h"
#include "analyzer/wording/traces.h"
#include "common/format.h"

enum {
    MOST_SORTED = 10000,
    MOST_FRAMES = 6,
};

static void say_state(struct answer *answer, const struct object_row *object)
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
    answer_say(answer, "  %s", text_string(&state));
}

static void say_allocation(struct answer *answer, struct snapshot *snapshot, uint32_t object)
{
    int64_t trace = snapshot_trace_of(snapshot, object);
    AUTO_TEXT stack = {0};
    append_allocation(&stack, snapshot, trace, MOST_FRAMES);
    if (trace != NO_TRACE)
        answer_say(answer, "  %s", text_string(&stack));
    answer_extra(answer, "allocated_at", nested_trace(snapshot, trace));
}

/* Returns the object's __dict__ if it comes to that within the limit, or else NONE. Of a __dict__
 * it lists the biggest entries first, and leaves out the references to the names. */
static uint32_t list_references(struct section *section, struct snapshot *snapshot, uint32_t source,
                                bool is_namespace, size_t limit)
{
    uint32_t dict = NONE;
    bool by_size = is_namespace && snapshot_object(snapshot, source).length <= MOST_SORTED;
    AUTO_CURSOR struct reference_cursor cursor = by_size
                                                     ? snapshot_references_by_size(snapshot, source)
                                                     : snapshot_references_from(snapshot, source);
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        if (is_namespace && reference.label.form >= LABEL_INTERNAL)
            continue;
        if (!section_has_room(section, limit)) {
            section->omitted = OMITTED_SOME;
            return NONE;
        }
        if (reference.label.form == LABEL_NAMESPACE)
            dict = reference.target;
        struct object_row target = snapshot_object(snapshot, reference.target);
        cells_reference(section, &reference);
        cells_object(section, &target);
        cells_content(section, snapshot, &target);
    }
    return dict;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        REFERENCE_COLUMNS, OBJECT_COLUMNS, CONTENT_COLUMNS, {0}};
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object_row object;
    if (!say_subject(answer, &finder, request->arguments.items[0], &object, error)) {
        if (!say_objectless(answer, snapshot, request->arguments.items[0]))
            return false;
        answer_section(answer, "rows", columns);
        return true;
    }
    say_state(answer, &object);
    say_allocation(answer, snapshot, object.id);
    if (miss_withholds(snapshot, object.id, LABEL_DATA_ATTRIBUTE))
        answer_say(answer, "  names such as .<#3> were withheld: pyheapdump --values stores them");
    answer_break(answer);

    struct section *section = answer_section(answer, "rows", columns);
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
            "Of the objects that match a pattern, it takes the one that retains most. Of a\n"
            "library or threads that a finding names, it says what they are.\n\n"
            "Examples:\n"
            "  pyheapq show heap.db 'app.ROWS[3]'\n"
            "  pyheapq show heap.db 0x7f3a5c0e1d50\n",
    .snapshots = {1, 1},
    .arguments = {1, 1},
    .run = run,
};
