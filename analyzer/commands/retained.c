#include "analyzer/analysis/objects/freed.h"
#include "analyzer/analysis/objects/resolve.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"

static bool find_subjects(struct request *request, struct dropped *dropped, struct error *error)
{
    AUTO_PATHFINDER finder = {.snapshot = request->snapshots.items};
    if (request->arguments.count == 0 && request->type == NULL)
        return error_usage(error, "retained needs an object or --type");
    vec_each (argument, &request->arguments)
        if (!resolve_all(&finder, *argument, &dropped->objects, error))
            return false;
    AUTO_TYPE_CHOICE choice = {0};
    if (request->type != NULL && !type_choose(finder.snapshot, request->type, &choice, error))
        return false;
    vec_each (type, &choice.ids)
        vec_push(&dropped->types, *type);
    return true;
}

static void say_freed(struct answer *answer, const struct snapshot *snapshot, int64_t count,
                      const struct counter *freed, int64_t kept)
{
    AUTO_TEXT line = {0};
    text_printf(&line, "Dropping %s object%s frees ", format_count(count).text, plural(count));
    if (freed->native > 0)
        text_printf(&line, "%s: %s of native memory (inferred), and ",
                    format_bytes(freed->size + freed->native).text,
                    format_bytes(freed->native).text);
    answer_say(answer, "%s%s in %s object%s%s %s of the heap.", text_string(&line),
               format_bytes(freed->size).text, format_count(freed->count).text,
               plural(freed->count), freed->native > 0 ? "," : ":",
               format_share(freed->size, snapshot->facts.size).text);
    if (kept > 0)
        answer_say(answer, "%s of native memory stays, as other objects share it.",
                   format_bytes(kept).text);
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"count", "COUNT", UNIT_COUNT, false}, {"size", "SIZE", UNIT_BYTES, false},
        {NULL, "NATIVE", UNIT_BYTES, true},    {"type", "TYPE", UNIT_PLAIN, false},
        {"native", NULL, UNIT_BYTES, false},   {0},
    };
    struct snapshot *snapshot = request->snapshots.items;
    CLEANUP(dropped_free) struct dropped dropped = {0};
    if (!find_subjects(request, &dropped, error))
        return false;
    AUTO_NAMES names = {0};
    AUTO_TYPE_NAMES types = type_names_load(snapshot, &names);
    struct freed freed = freed_count(&types, &dropped);
    AUTO_COUNTER counter = freed.by_type;

    say_freed(answer, snapshot, freed.dropped, &counter, freed.kept);
    answer_break(answer);
    answer_extra(answer, "native", json_integer(counter.native));
    answer_extra(answer, "native_shared", json_integer(freed.kept));
    answer_extra(answer, "matches", json_integer(freed.dropped));
    answer_extra(answer, "count", json_integer(counter.count));
    answer_extra(answer, "retained", json_integer(counter.size));
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (row, &counter.rows) {
        if (!section_has_room(section, request->limit))
            continue;
        cell_integer(section, row->count);
        cell_integer(section, row->size);
        cell_integer(section, row->native);
        cell_text(section, intern_text(&names, (uint32_t)row->key));
        cell_integer(section, row->native);
    }
    return true;
}

const struct command command_retained = {
    .name = "retained",
    .usage = "SNAPSHOT [OBJ...] [--type T]",
    .purpose = "what would be freed with some objects, by type",
    .help = "That includes what they hold jointly, so it can be more than the sum of their\n"
            "retained sizes. A buffer that objects share is freed with the last of them. A\n"
            "pattern stands for all the objects that match it.\n\n"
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
