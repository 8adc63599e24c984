#include "analyzer/command.h"
#include "analyzer/memory/traces.h"
#include "common/format.h"

static const char by_line[] =
    "SELECT sum(t.size), sum(t.count), f.file, f.line, -1 FROM trace AS t "
    "JOIN trace_frame AS f ON f.trace = t.id AND f.depth = 0 "
    "GROUP BY f.file, f.line ORDER BY 1 DESC, 3, 4";
static const char by_stack[] = "SELECT t.size, t.count, f.file, f.line, t.id FROM trace AS t "
                               "JOIN trace_frame AS f ON f.trace = t.id AND f.depth = 0 "
                               "ORDER BY 1 DESC, 3, 4";

static void add_site(struct section *section, struct snapshot *snapshot, const struct query *query)
{
    int64_t trace = query_integer(query, 4);
    cell_integer(section, query_amount(query, 0));
    cell_integer(section, query_amount(query, 1));
    cell_text(section, query_text(query, 2));
    cell_integer(section, query_integer(query, 3));
    cell_nested(section, trace_nested(snapshot, trace));
    cell_printf(section, "%s:%lld", query_text(query, 2), (long long)query_integer(query, 3));
    AUTO_QUERY callers = query_with(
        snapshot,
        "SELECT file, line FROM trace_frame WHERE trace = ?1 AND depth > 0 ORDER BY depth", trace);
    while (query_next(&callers))
        section_aside(section, "%22sfrom %s:%lld", "", query_text(&callers, 0),
                      (long long)query_integer(&callers, 1));
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {"size", "SIZE", UNIT_BYTES, false},
        {"count", "BLOCKS", UNIT_COUNT, false},
        {"file", NULL, UNIT_PLAIN, false},
        {"line", NULL, UNIT_PLAIN, false},
        {"stack", NULL, UNIT_PLAIN, false},
        {NULL, "ALLOCATED AT", UNIT_PLAIN, false},
        {0},
    };
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    bool traced = snapshot_fact(snapshot, "tracemalloc") != 0;
    report_extra(report, "tracemalloc", json_boolean(traced));
    AUTO_QUERY total = query_open(snapshot, "SELECT sum(size), sum(count) FROM trace");
    if (traced && query_next(&total))
        report_say(report, "tracemalloc has traced %s in %s live blocks.",
                   format_bytes(query_amount(&total, 0)).text,
                   format_count(query_amount(&total, 1)).text);
    else
        report_say(report, "tracemalloc was off: start the process with PYTHONTRACEMALLOC=10, or "
                           "call tracemalloc.start(10) in it.");
    report_break(report);
    struct section *section = report_section(report, "rows", columns);
    bool stacks = request->by != NULL && string_equal(request->by, "stack");
    AUTO_QUERY query = query_open(snapshot, stacks ? by_stack : by_line);
    while (query_next(&query))
        if (section_has_room(section, request->limit))
            add_site(section, snapshot, &query);
    return true;
}

const struct command command_sites = {
    .name = "sites",
    .usage = "SNAPSHOT [--by line|stack]",
    .purpose = "live memory by the line that allocated it, if tracemalloc was on",
    .help = "The figures are tracemalloc's own: they count blocks, not objects.\n\n"
            "      --by KEY          group by allocating line (the default) or by whole stack\n\n"
            "Examples:\n"
            "  pyheapq sites heap.db\n"
            "  pyheapq sites heap.db --by stack -n 5\n",
    .snapshots = {1, 1},
    .options = OPTION_BY,
    .by_choices = "line|stack",
    .run = run,
};
