#include "analyzer/analysis/objects/owners.h"
#include "analyzer/analysis/objects/type_paths.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"

static void list_steps(struct answer *answer, struct snapshot *snapshot, const struct path *path)
{
    static const struct column columns[] = {PATH_COLUMNS("label", "STEP"),
                                            {"path", NULL, UNIT_PLAIN, false},
                                            OBJECT_COLUMNS,
                                            CONTENT_COLUMNS,
                                            {0}};
    struct section *section = answer_section(answer, "rows", columns);
    size_t start = 0;
    vec_each (step, &path->steps) {
        struct object_row object = snapshot_object(snapshot, step->object);
        AUTO_TEXT hop = {0};
        text_append_bytes(&hop, text_string(&path->text) + start, step->end - start);
        cells_path(section, text_string(&hop), step->guessed);
        cell_bytes(section, text_string(&path->text), step->end);
        cells_object(section, &object);
        cells_content(section, snapshot, &object);
        start = step->end;
    }
}

static void say_owners(struct answer *answer, struct snapshot *snapshot, const struct path *path)
{
    AUTO_VEC vec_patterns patterns = {0};
    const struct path_step *shared = owners_on_path(snapshot, path, &patterns);
    if (shared != NULL)
        answer_say(answer, "%.*s is held jointly by:", (int)shared->end, text_string(&path->text));
    json_t *owners = json_array();
    vec_each (pattern, &patterns) {
        answer_say(answer, "  %s", *pattern);
        json_array_append_new(owners, nested_text(*pattern));
    }
    answer_extra(answer, "owners", owners);
}

static bool path_of_object(struct request *request, struct answer *answer, struct error *error)
{
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object_row object;
    if (!say_subject(answer, &finder, request->arguments.items[0], &object, error))
        return false;
    answer_say(answer, "  one of %s", path_pattern(&finder, object.id).text);
    answer_break(answer);

    AUTO_PATH path = path_find(&finder, object.id, PATH_HOPS_SUBJECT);
    list_steps(answer, snapshot, &path);
    if (path.cut)
        answer_say(answer, "The path is longer than %s hops. Ask again at its first step for more.",
                   format_count(PATH_HOPS_SUBJECT).text);
    if (object.flags & OBJECT_GARBAGE)
        answer_say(answer, "No root reaches it. 'pyheapq garbage' tells whether it can be freed.");
    if ((object.flags & OBJECT_IMMORTAL) && string_equal(object.type, "str"))
        answer_say(answer, "It is immortal, as interning can make a str, and so is never freed.");
    if (object.flags & OBJECT_UNEXPLAINED)
        answer_say(answer, "C code holds a reference to the start of this path, or has lost one.");
    say_owners(answer, snapshot, &path);
    return true;
}

static bool paths_of_type(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"count", "COUNT", UNIT_COUNT, false},
        {"size", "SIZE", UNIT_BYTES, false},
        {NULL, "NATIVE", UNIT_BYTES, true},
        {"example", "EXAMPLE", UNIT_ADDRESS, false},
        PATH_COLUMNS("path", "PATH"),
        {"native", NULL, UNIT_BYTES, false},
        {0},
    };
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    AUTO_TYPE_CHOICE choice = {0};
    if (!type_choose(finder.snapshot, request->type, &choice, error))
        return false;
    struct type_paths found = type_paths_find(&finder, &choice);
    int64_t paths = (int64_t)found.list.count;
    answer_say(answer, "%s: %s instance%s on %s path%s.", text_string(&choice.name),
               format_count(found.count).text, plural(found.count), format_count(paths).text,
               plural(paths));
    answer_break(answer);
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (row, &found.list) {
        if (!section_has_room(section, request->limit))
            continue;
        cell_integer(section, row->count);
        cell_integer(section, row->size);
        cell_integer(section, row->native);
        cell_integer(section, (int64_t)snapshot_object(finder.snapshot, row->example).address);
        cells_path(section, row->pattern.text, row->pattern.guessed);
        cell_integer(section, row->native);
    }
    vec_free(&found.list);
    return true;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    if ((request->arguments.count > 0) == (request->type != NULL))
        return error_usage(error, "path needs either an object or --type");
    return request->type != NULL ? paths_of_type(request, answer, error)
                                 : path_of_object(request, answer, error);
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
