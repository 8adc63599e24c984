#include "analyzer/analysis/holders/writers.h"

#include "analyzer/analysis/holders/merge.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "analyzer/wording/traces.h"
#include "analyzer/wording/writers.h"
#include "common/format.h"

enum {
    CALLERS_NAMED = 2
};

static const char *const measure_names[WATCHED_MEASURE_COUNT] = {
    [WATCHED_LENGTH] = "length",
    [WATCHED_REFERENCES] = "references",
};

static void add_writer(struct section *section, struct snapshot *snapshot, const char *name,
                       const struct watched_group *group, const struct writer_row *writer,
                       size_t callers)
{
    AUTO_VEC vec_detail_rows frames = snapshot_writer_stack(snapshot, writer->stack);
    AUTO_TEXT place = {0};
    append_stack(&place, &frames, 1 + callers);
    if (writer->other_stacks > 0)
        text_printf(&place, ", and %s more stack%s", format_count(writer->other_stacks).text,
                    plural(writer->other_stacks));
    cell_integer(section, writer->net);
    cell_integer(section, writer->writes);
    cell_text(section, format_duration(group->first.seconds).text);
    cell_printf(section, "%s%s", group->first.measure == WATCHED_REFERENCES ? "references to " : "",
                name);
    cell_text(section, frames.count > 0 ? text_string(&place) : "(a thread with no Python code)");
    cell_text(section, name);
    cell_text_if_any(section, writer->place.file);
    cell_integer_if(section, writer->place.line > 0, writer->place.line);
    cell_text_if_any(section, writer->place.name);
    cell_text(section, measure_names[group->first.measure]);
    cell_integer(section, (int64_t)group->first.address);
    cell_integer(section, group->objects);
    cell_real(section, group->first.seconds);
    cell_nested(section, nested_places(&frames));
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"net", "NET", UNIT_COUNT_DELTA, false},
        {"writes", "WRITES", UNIT_COUNT, false},
        {NULL, "WATCHED", UNIT_COUNT, false},
        {NULL, "HOLDER", UNIT_PLAIN, false},
        {NULL, "LINE", UNIT_PLAIN, false},
        {"holder", NULL, UNIT_PLAIN, false},
        {"file", NULL, UNIT_PLAIN, false},
        {"line", NULL, UNIT_PLAIN, false},
        {"function", NULL, UNIT_PLAIN, false},
        {"measure", NULL, UNIT_PLAIN, false},
        {"address", NULL, UNIT_ADDRESS, false},
        {"objects", NULL, UNIT_COUNT, false},
        {"seconds", NULL, UNIT_PLAIN, false},
        {"stack", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct snapshot *snapshot = request->snapshots.items;
    if (!snapshot_was_watched(snapshot)) {
        (void)error_set(error, "%s has no writers: %s", snapshot->path,
                        snapshot->facts.format == 1 ? "it is of format 1"
                                                    : "it was taken without --watch");
        return error_remedy(error, "Record them with: pyheapdump -p PID --watch 30s heap.db");
    }
    const bool by_stack = request_is_by(request, "stack");
    AUTO_HOLDER_TREE tree = holder_tree_load(&snapshot, 1);
    AUTO_WATCHED_GROUPS groups = watched_groups_load(&tree, by_stack);
    say_before_writers(answer, &snapshot->facts, groups.count);
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (group, &groups) {
        AUTO_TEXT name = {0};
        if (section_row_count(section) < request->limit)
            watched_append_name(&name, &tree, group);
        vec_each (writer, &group->writers)
            if (section_has_room(section, request->limit))
                add_writer(section, snapshot, text_string(&name), group, writer,
                           by_stack ? SIZE_MAX - 1 : CALLERS_NAMED);
    }
    return true;
}

const struct command command_writers = {
    .name = "writers",
    .usage = "SNAPSHOT [--by line|stack]",
    .purpose = "the lines that changed containers during pyheapdump --watch",
    .help = "NET is what a line added to the length, less what it took out.\n\n"
            "      --by KEY          a row for each line (the default), or for each whole stack\n\n"
            "Examples:\n"
            "  pyheapq writers heap.db\n"
            "  pyheapq writers heap.db --by stack -n 5\n",
    .snapshots = {1, 1},
    .options = OPTION_BY,
    .by_choices = "line|stack",
    .takes_brief = true,
    .run = run,
};
