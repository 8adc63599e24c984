#include "analyzer/wording/objects.h"
#include "analyzer/analysis/objects/types.h"
#include "analyzer/commands/command.h"
#include "common/format.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        OBJECT_COLUMNS, CONTENT_COLUMNS, PATH_COLUMNS("path", "PATH"), {0}};
    struct snapshot *snapshot = request->snapshots.items;
    if (request->type == NULL)
        return error_usage(error, "objects needs --type");
    AUTO_TYPE_CHOICE choice = {0};
    if (!type_choose(snapshot, request->type, &choice, error))
        return false;
    AUTO_TEXT weight = {0};
    append_weight(&weight, choice.size, choice.native);
    answer_say(answer, "%s: %s instance%s, %s.", text_string(&choice.name),
               format_count(choice.count).text, plural(choice.count), text_string(&weight));
    answer_break(answer);

    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_CURSOR struct object_cursor cursor =
        snapshot_largest_instances(snapshot, &choice.ids, request->limit);
    for (struct object_outline instance; objects_next(&cursor, &instance);) {
        struct object_row object = snapshot_object(snapshot, instance.id);
        cells_object(section, &object);
        cells_content(section, snapshot, &object);
        cells_path_of(section, &finder, object.id);
    }
    section->omitted = MAX(0, choice.count - (int64_t)section_row_count(section));
    return true;
}

const struct command command_objects = {
    .name = "objects",
    .usage = "SNAPSHOT --type T",
    .purpose = "the instances of a type, those that retain most first",
    .help = "\n"
            "      --type T       a name, a bare class name or a glob\n\n"
            "Examples:\n"
            "  pyheapq objects heap.db --type dict -n 5\n"
            "  pyheapq objects heap.db --type 'app.models.*'\n",
    .snapshots = {1, 1},
    .options = OPTION_TYPE,
    .run = run,
};
