#include "analyzer/analysis/objects/freed.h"
#include "analyzer/analysis/objects/resolve.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"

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
        AUTO_CURSOR struct object_cursor cursor = snapshot_instances(finder.snapshot, &choice.ids);
        for (struct object_outline object; objects_next(&cursor, &object);)
            vec_push(objects, object.id);
    }
    vec_sort(objects, compare_u32);
    size_t distinct = 0;
    vec_each (object, objects)
        if (distinct == 0 || objects->items[distinct - 1] != *object)
            objects->items[distinct++] = *object;
    objects->count = distinct;
    return true;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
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
    AUTO_COUNTER counter = freed_count(&types, &objects);

    int64_t count = (int64_t)objects.count;
    answer_say(answer, "Dropping %s object%s frees %s in %s object%s: %s of the heap.",
               format_count(count).text, plural(count), format_bytes(counter.size).text,
               format_count(counter.count).text, plural(counter.count),
               format_share(counter.size, snapshot->facts.size).text);
    answer_break(answer);
    answer_extra(answer, "matches", json_integer(count));
    answer_extra(answer, "count", json_integer(counter.count));
    answer_extra(answer, "retained", json_integer(counter.size));
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (row, &counter.rows) {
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
