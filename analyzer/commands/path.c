#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/resolve.h"
#include "analyzer/heap/type_paths.h"
#include "common/format.h"

static void list_steps(struct report *report, struct snapshot *snapshot, const struct path *path)
{
    static const struct column columns[] = {PATH_COLUMNS("label", "STEP"),
                                            {"path", NULL, UNIT_PLAIN, false},
                                            OBJECT_COLUMNS,
                                            CONTENT_COLUMNS,
                                            {0}};
    struct section *section = report_section(report, "rows", columns);
    size_t start = 0;
    vec_each (step, &path->steps) {
        struct object object = object_get(snapshot, step->object);
        AUTO_TEXT hop = {0};
        text_append_bytes(&hop, text_string(&path->text) + start, step->end - start);
        cells_path(section, text_string(&hop), step->guessed);
        cell_bytes(section, text_string(&path->text), step->end);
        cells_object(section, &object);
        cells_content(section, snapshot, &object);
        start = step->end;
    }
}

/* The holders that share the object, or the nearest one above it that is shared. */
static void say_owners(struct report *report, struct snapshot *snapshot, const struct path *path)
{
    json_t *owners = json_array();
    for (size_t i = path->steps.count; i-- > 0 && json_array_size(owners) == 0;) {
        AUTO_QUERY query = query_with(snapshot,
                                      "SELECT DISTINCT h.path FROM holder_owner AS o JOIN holder "
                                      "AS h ON h.id = o.owner WHERE o.holder = ?1 ORDER BY 1",
                                      object_get(snapshot, path->steps.items[i].object).holder);
        while (query_next(&query)) {
            if (json_array_size(owners) == 0)
                report_say(report, "%.*s is held jointly by:", (int)path->steps.items[i].end,
                           text_string(&path->text));
            report_say(report, "  %s", query_text(&query, 0));
            json_array_append_new(owners, nested_text(query_text(&query, 0)));
        }
    }
    report_extra(report, "owners", owners);
}

static bool path_of_object(struct request *request, struct report *report, struct error *error)
{
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object object;
    if (!resolve_one(&finder, request->arguments.items[0], report, &object, error))
        return false;
    say_subject(report, &finder, &object);
    bool guessed;
    report_say(report, "  one of %s", path_pattern(&finder, object.id, &guessed));
    report_break(report);

    AUTO_PATH path = path_find(&finder, object.id, PATH_HOPS_SUBJECT);
    list_steps(report, snapshot, &path);
    if (path.cut)
        report_say(report, "The path is longer than %s hops. Ask again at its first step for more.",
                   format_count(PATH_HOPS_SUBJECT).text);
    if (object.flags & OBJECT_GARBAGE)
        report_say(report, "No root reaches it. 'pyheapq garbage' tells whether it can be freed.");
    if (object.flags & OBJECT_UNEXPLAINED)
        report_say(report, "C code holds a reference to the start of this path, or has lost one.");
    say_owners(report, snapshot, &path);
    return true;
}

static bool paths_of_type(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {"count", "COUNT", UNIT_COUNT, false},
        {"size", "SIZE", UNIT_BYTES, false},
        {"example", "EXAMPLE", UNIT_ADDRESS, false},
        PATH_COLUMNS("path", "PATH"),
        {0},
    };
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    AUTO_TYPE_CHOICE choice = {0};
    if (!type_choose(finder.snapshot, request->type, &choice, error))
        return false;
    AUTO_NAMES patterns = {0};
    AUTO_TALLY tally = {0};
    type_paths_tally(&finder, &choice, &patterns, &tally);

    int64_t paths = (int64_t)tally.rows.count;
    report_say(report, "%s: %s instance%s on %s path%s.", text_string(&choice.name),
               format_count(tally.count).text, plural(tally.count), format_count(paths).text,
               plural(paths));
    report_break(report);
    struct section *section = report_section(report, "rows", columns);
    vec_each (row, &tally.rows) {
        if (!section_has_room(section, request->limit))
            continue;
        cell_integer(section, row->count);
        cell_integer(section, row->size);
        cell_integer(section, (int64_t)object_get(finder.snapshot, row->example).address);
        cells_path(section, intern_text(&patterns, (uint32_t)row->key / 2), row->key % 2);
    }
    return true;
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    if ((request->arguments.count > 0) == (request->type != NULL))
        return error_usage(error, "path needs either an object or --type");
    return request->type != NULL ? paths_of_type(request, report, error)
                                 : path_of_object(request, report, error);
}

const struct command command_path = {
    .name = "path",
    .usage = "SNAPSHOT (OBJ | --type T)",
    .purpose = "why an object, or the instances of a type, are alive",
    .help = "Of all the paths from a root it takes the best: a module's global before a\n"
            "running frame's local, and real references before guessed ones.\n\n"
            "      --type T       merge the paths of all instances of T, and count them\n\n"
            "Examples:\n"
            "  pyheapq path heap.db 0x7f3a5c0e1d50\n"
            "  pyheapq path heap.db --type Session\n",
    .snapshots = {1, 1},
    .arguments = {0, 1},
    .options = OPTION_TYPE,
    .run = run,
};
