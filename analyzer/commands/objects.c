#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/types.h"
#include "common/format.h"

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        OBJECT_COLUMNS, CONTENT_COLUMNS, PATH_COLUMNS("path", "PATH"), {0}};
    struct snapshot *snapshot = request->snapshots.items;
    if (request->type == NULL)
        return error_usage(error, "objects needs --type");
    AUTO_TYPE_CHOICE choice = {0};
    if (!type_choose(snapshot, request->type, &choice, error))
        return false;
    report_say(report, "%s: %s instance%s, %s.", text_string(&choice.name),
               format_count(choice.count).text, plural(choice.count),
               format_bytes(choice.size).text);
    report_break(report);

    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct section *section = report_section(report, "rows", columns);
    AUTO_QUERY query = query_with_text(snapshot,
                                       "SELECT id FROM object WHERE " TYPE_IS_CHOSEN
                                       " ORDER BY retained DESC, id LIMIT ?2",
                                       text_string(&choice.ids));
    sqlite3_bind_int64(query.statement, 2, (int64_t)request->limit);
    while (query_next(&query)) {
        struct object object = object_get(snapshot, query_object(&query, 0));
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
