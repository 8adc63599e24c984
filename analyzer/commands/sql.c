#include <string.h>

#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/intern.h"

/* Names that occur twice get a number, since they become the keys of an object. */
static const struct column *describe_columns(const struct statement *statement,
                                             struct answer *answer)
{
    int count = statement->column_count;
    struct column *columns = NEW_ARRAY(NULL, struct column, (size_t)count + 1);
    vec_push(&answer->owned, columns);
    CLEANUP(intern_free) struct intern_table used = {0};
    for (int i = 0; i < count; i++) {
        const char *name = statement_column_name(statement, i);
        AUTO_TEXT key = {0};
        text_append_escaped(&key, name, strlen(name));
        while (intern_string(&used, text_string(&key)) != (uint32_t)i)
            text_printf(&key, ":%d", i + 1);
        char *copy = memory_copy_string(text_string(&key));
        vec_push(&answer->owned, copy);
        columns[i] = (struct column){.key = copy, .heading = copy};
    }
    return columns;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    AUTO_STATEMENT statement = {0};
    if (!statement_open(&statement, request->snapshots.items, request->arguments.items[0], error))
        return false;

    if (request->snapshots.items->facts.brief)
        answer_warn(answer,
                    "%s is brief, so objects, refs, roots and allocations are empty. A snapshot "
                    "without --brief has them",
                    request->snapshots.items->path);
    struct section *section = answer_section(answer, "rows", describe_columns(&statement, answer));
    while (statement_next(&statement)) {
        if (!section_has_room(section, request->limit)) {
            section->omitted = OMITTED_SOME;
            return true;
        }
        for (int i = 0; i < statement.column_count; i++)
            cell_datum(section, statement_datum(&statement, i));
    }
    if (section_row_count(section) == 0)
        answer_say(answer, "No rows.");
    return statement_check(&statement, error);
}

const struct command command_sql = {
    .name = "sql",
    .usage = "SNAPSHOT QUERY",
    .purpose = "the result of any read-only SQL query",
    .help = "It lists all rows unless there is a --limit. The views are:\n\n"
            "  objects(id, address, type, type_id, size, retained, native, dominator, holder,\n"
            "          refcount, immortal, garbage, generation, length, value, detail)\n"
            "  refs(src, dst, kind, label, label_kind)\n"
            "  roots(object, kind, label)\n"
            "  types(id, name, count, size, retained, file, line)\n"
            "  holders(id, parent, name, path, type, count, size, retained, native)\n"
            "  holder_owners(holder, owner)\n"
            "  meta(key, value)\n\n"
            "Example:\n"
            "  pyheapq sql heap.db \"SELECT count(*) FROM objects WHERE length > 1000\"\n",
    .snapshots = {1, 1},
    .arguments = {1, 1},
    .lists_all = true,
    .takes_brief = true,
    .run = run,
};
