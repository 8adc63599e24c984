#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "common/format.h"

static void say_totals(struct report *report, struct snapshot *snapshot)
{
    static const struct {
        const char *kind;
        const char *what;
    } kinds[] = {
        {"duplicate", "copies of equal str and bytes; share them, as sys.intern() does"},
        {"empty", "empty containers; create them when needed, or share an empty tuple"},
        {"overallocated", "unused room in containers; a copy has no more than it needs"},
    };
    json_t *totals = json_object();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_QUERY query = query_with_text(
            snapshot, "SELECT sum(wasted) FROM waste WHERE kind = ?1", kinds[i].kind);
        int64_t wasted = query_next(&query) ? query_amount(&query, 0) : 0;
        report_say(report, "%9s  %s", format_bytes(wasted).text, kinds[i].what);
        json_object_set_new(totals, kinds[i].kind, json_integer(wasted));
    }
    report_extra(report, "totals", totals);
    report_break(report);
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {"wasted", "WASTED", UNIT_BYTES, false},
        {"kind", "KIND", UNIT_PLAIN, false},
        {"count", "COUNT", UNIT_COUNT, false},
        {"type", "TYPE", UNIT_PLAIN, false},
        {"example", "EXAMPLE", UNIT_ADDRESS, false},
        PATH_COLUMNS("holder", "HOLDER"),
        {0},
    };
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    say_totals(report, snapshot);
    struct section *section = report_section(report, "rows", columns);
    AUTO_QUERY query = query_open(
        snapshot, "SELECT sum(w.wasted), w.kind, sum(w.count), t.name, min(w.example), h.path, "
                  "h.flags FROM waste AS w LEFT JOIN holder AS h ON h.id = w.holder "
                  "LEFT JOIN type AS t ON t.id = w.type GROUP BY w.kind, h.path, t.name "
                  "ORDER BY 1 DESC, h.path");
    while (query_next(&query)) {
        if (!section_has_room(section, request->limit))
            continue;
        uint32_t example = query_object(&query, 4);
        cell_integer(section, query_amount(&query, 0));
        cell_text(section, query_text(&query, 1));
        cell_integer(section, query_amount(&query, 2));
        cell_text(section, query_text(&query, 3));
        cell_integer_if(section, example != NONE,
                        example != NONE ? (int64_t)object_get(snapshot, example).address : 0);
        cells_path(section, query_text(&query, 5), query_integer(&query, 6) & HOLDER_GUESSED);
    }
    return true;
}

const struct command command_waste = {
    .name = "waste",
    .usage = "SNAPSHOT",
    .purpose = "duplicate strings, and empty or over-allocated containers",
    .help = "Each row has the holder, and the bytes to gain there.\n\n"
            "Example:\n"
            "  pyheapq waste heap.db -n 10\n",
    .snapshots = {1, 1},
    .run = run,
};
