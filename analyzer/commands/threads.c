#include <inttypes.h>

#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "common/format.h"

/* Readers see a frame's biggest locals, and of a deep stack only the frames that have any. */
#define SMALLEST_LOCAL ((int64_t)KIB)
enum {
    MOST_LOCALS = 5,
    MOST_FRAMES = 30
};

struct stack {
    struct pathfinder *finder;
    json_t *frames;
    VEC(char *) lines;
    struct map counted; /* objects that are in `retained` */
    int64_t retained;
    size_t skipped; /* frames since the last line */
};

static void add_line(struct stack *stack, const struct text *line)
{
    vec_push(&stack->lines, memory_copy_string(text_string(line)));
}

static void add_skipped(struct stack *stack)
{
    AUTO_TEXT line = {0};
    text_printf(&line, "    ... %zu more frame%s", stack->skipped, plural((int64_t)stack->skipped));
    if (stack->skipped > 0)
        add_line(stack, &line);
    stack->skipped = 0;
}

/* True if a better path than the local leads to its object, as from a global. A frame object and a
 * cell can stand between a running frame and its variable's object. */
static bool held_elsewhere(struct snapshot *snapshot, struct object object)
{
    enum {
        MOST_GO_BETWEENS = 2
    };
    if (object.flags & OBJECT_IMMORTAL)
        return true;
    for (int hops = 0; object.parent != NONE && hops < MOST_GO_BETWEENS; hops++)
        object = object_get(snapshot, object.parent);
    AUTO_QUERY query =
        query_with(snapshot, "SELECT 1 FROM root WHERE object = ?1 AND ord = 0 AND kind = ?2",
                   object.id, ROOT_FRAME);
    return object.parent != NONE || !query_next(&query);
}

static void add_local_line(struct stack *stack, const char *name, const struct object *object,
                           bool shared)
{
    AUTO_TEXT line = {0};
    text_printf(&line, "      %10s  %s: %s", format_bytes(object->retained).text, name,
                object->type);
    if (object->length >= 0)
        text_printf(&line, ", len %s", format_count(object->length).text);
    if (shared) {
        AUTO_PATH path = path_find(stack->finder, object->id, PATH_HOPS_LISTED);
        text_printf(&line, "  (also %s)%s", text_string(&path.text), guess_mark(path.guessed));
    }
    add_line(stack, &line);
}

static void add_frame_line(struct stack *stack, const struct detail *place)
{
    AUTO_TEXT line = {0};
    add_skipped(stack);
    text_printf(&line, "    %s  (%s:%" PRId64 ")", place->name, place->file, place->line);
    add_line(stack, &line);
}

static void add_frame(struct stack *stack, int64_t frame, const struct detail *place)
{
    struct snapshot *snapshot = stack->finder->snapshot;
    bool shown = json_array_size(stack->frames) < MOST_FRAMES;
    if (shown)
        add_frame_line(stack, place);
    json_t *locals = json_array();
    AUTO_QUERY query = query_with(snapshot,
                                  "SELECT l.name, l.object FROM frame_local AS l JOIN object AS o "
                                  "ON o.id = l.object WHERE l.frame = ?1 ORDER BY o.retained DESC",
                                  frame);
    while (query_next(&query)) {
        struct object object = object_get(snapshot, query_object(&query, 1));
        bool shared = held_elsewhere(snapshot, object);
        uint32_t *counted = map_entry(&stack->counted, object.id);
        bool first_sight = *counted == NONE;
        *counted = 1;
        if (first_sight && !shared)
            stack->retained += object.retained;
        if (first_sight && object.retained >= SMALLEST_LOCAL &&
            json_array_size(locals) < MOST_LOCALS) {
            if (!shown)
                add_frame_line(stack, place);
            shown = true;
            add_local_line(stack, query_text(&query, 0), &object, shared);
        }
        json_array_append_new(locals, json_pack("{so so so sI sb}", "name",
                                                nested_text(query_text(&query, 0)), "address",
                                                nested_address(object.address), "type",
                                                nested_text(object.type), "retained",
                                                (json_int_t)object.retained, "shared", shared));
    }
    stack->skipped += !shown;
    json_array_append_new(stack->frames,
                          json_pack("{so so sI so}", "function", nested_text(place->name), "file",
                                    nested_text(place->file), "line", (json_int_t)place->line,
                                    "locals", locals));
}

static void add_thread(struct section *section, struct pathfinder *finder,
                       const struct query *thread)
{
    struct stack stack = {.finder = finder, .frames = json_array()};
    AUTO_QUERY query =
        query_with(finder->snapshot,
                   "SELECT f.id, d.name, d.file, d.line FROM frame AS f LEFT JOIN "
                   "detail AS d ON d.id = f.detail WHERE f.thread = ?1 ORDER BY depth",
                   query_integer(thread, 0));
    while (query_next(&query)) {
        struct detail place = detail_read(&query, 1);
        add_frame(&stack, query_integer(&query, 0), &place);
    }
    add_skipped(&stack);

    const char *name = query_text(thread, 1);
    bool has_gil = query_integer(thread, 5) != 0;
    AUTO_TEXT id = {0};
    text_printf(&id, query_integer(thread, 3) > 0 ? "id %" PRId64 : "ident %" PRId64,
                query_integer(thread, query_integer(thread, 3) > 0 ? 3 : 2));
    cell_printf(section, "Thread %s%s(%s)%s: its locals retain %s", name, *name ? " " : "",
                text_string(&id), has_gil ? ", holding the GIL" : "",
                format_bytes(stack.retained).text);
    cell_text_if_any(section, name);
    for (int column = 2; column <= 4; column++)
        cell_from_sql(section, thread->statement, column);
    cell_boolean(section, has_gil);
    cell_integer(section, stack.retained);
    cell_nested(section, stack.frames);
    vec_each (line, &stack.lines) {
        section_aside(section, "%s", *line);
        memory_free(*line);
    }
    vec_free(&stack.lines);
    map_free(&stack.counted);
}

static void list_threads(struct request *request, struct report *report)
{
    static const struct column columns[] = {
        {NULL, "THREAD", UNIT_PLAIN, false},
        {"name", NULL, UNIT_PLAIN, false},
        {"ident", NULL, UNIT_PLAIN, false},
        {"native_id", NULL, UNIT_PLAIN, false},
        {"interpreter", NULL, UNIT_PLAIN, false},
        {"has_gil", NULL, UNIT_PLAIN, false},
        {"retained", NULL, UNIT_BYTES, false},
        {"frames", NULL, UNIT_PLAIN, false},
        {0},
    };
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    struct section *section = report_section(report, "rows", columns);
    section->headless = true;
    AUTO_QUERY query = query_open(
        finder.snapshot,
        "SELECT t.id, t.name, t.ident, t.native_id, t.interpreter, t.has_gil FROM thread AS t "
        "LEFT JOIN (SELECT f.thread AS thread, max(o.retained) AS most FROM frame_local AS l "
        "JOIN frame AS f ON f.id = l.frame JOIN object AS o ON o.id = l.object "
        "JOIN holder AS h ON h.id = o.holder WHERE h.path LIKE '<thread%' GROUP BY f.thread) "
        "AS m ON m.thread = t.id "
        "ORDER BY t.has_gil DESC, m.most DESC, t.id");
    bool held = false;
    while (query_next(&query)) {
        held |= query_integer(&query, 5) != 0;
        if (section_has_room(section, request->limit))
            add_thread(section, &finder, &query);
    }
    if (!held &&
        !string_equal(snapshot_fact_text(finder.snapshot, "python_build"), "free-threaded"))
        report_say(report, "No thread holds the GIL.");
    report_break(report);
}

static void list_tasks(struct request *request, struct report *report)
{
    static const struct column columns[] = {
        {"count", "TASKS", UNIT_COUNT, false},
        {"retained", "RETAINED", UNIT_BYTES, false},
        {"example", "EXAMPLE", UNIT_ADDRESS, false},
        {"coroutine", "COROUTINE", UNIT_PLAIN, false},
        {NULL, "WAITING IN", UNIT_PLAIN, false},
        {"function", NULL, UNIT_PLAIN, false},
        {"file", NULL, UNIT_PLAIN, false},
        {"line", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct section *section = report_section(report, "tasks", columns);
    AUTO_QUERY query = query_open(
        request->snapshots.items,
        "SELECT count(*), sum(o.retained), min(o.address), c.name, w.name, w.file, w.line "
        "FROM task AS t JOIN object AS o ON o.id = t.object "
        "LEFT JOIN detail AS c ON c.id = t.coroutine LEFT JOIN detail AS w ON w.id = t.waits_at "
        "GROUP BY c.name, w.name, w.file, w.line ORDER BY 1 DESC, 2 DESC");
    while (query_next(&query)) {
        if (!section_has_room(section, request->limit))
            continue;
        struct detail place = detail_read(&query, 4);
        AUTO_TEXT where = {0};
        detail_append(&where, &place);
        for (int column = 0; column <= 3; column++)
            cell_from_sql(section, query.statement, column);
        cell_text(section, text_length(&where) > 0 ? text_string(&where) : "finished");
        for (int column = 4; column <= 6; column++)
            cell_from_sql(section, query.statement, column);
    }
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    (void)error;
    list_threads(request, report);
    list_tasks(request, report);
    return true;
}

const struct command command_threads = {
    .name = "threads",
    .usage = "SNAPSHOT",
    .purpose = "each thread's stack and what its locals retain, and asyncio's tasks",
    .help = "The innermost frame comes first, with its locals that retain 1 KiB or more.\n"
            "--json has every frame and local. Tasks are grouped by where they wait.\n\n"
            "Example:\n"
            "  pyheapq threads heap.db\n",
    .snapshots = {1, 1},
    .run = run,
};
