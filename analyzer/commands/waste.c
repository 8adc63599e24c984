#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"
#include "schema/read/holders.h"

static void say_totals(struct answer *answer, struct snapshot *snapshot)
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
        int64_t wasted = snapshot_wasted(snapshot, kinds[i].kind);
        answer_say(answer, "%9s  %s", format_bytes(wasted).text, kinds[i].what);
        json_object_set_new(totals, kinds[i].kind, json_integer(wasted));
    }
    answer_extra(answer, "totals", totals);
    if (snapshot->facts.uncompared_bytes > 0) {
        answer_say(answer,
                   "%9s  more may be copies, but was gone before it could be compared; dump with "
                   "--copy-all",
                   format_bytes(snapshot->facts.uncompared_bytes).text);
        answer_extra(answer, "uncompared", json_integer(snapshot->facts.uncompared_bytes));
    }
    answer_break(answer);
}

static bool run(struct request *request, struct answer *answer, struct error *error)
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
    say_totals(answer, snapshot);
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_CURSOR struct waste_cursor cursor = snapshot_waste(snapshot);
    for (struct waste_row row; waste_next(&cursor, &row);) {
        if (!section_has_room(section, request->limit))
            continue;
        uint32_t example = row.example;
        cell_integer(section, row.wasted);
        cell_text(section, row.kind);
        cell_integer(section, row.count);
        cell_text(section, row.type);
        cell_integer_if(section, example != NONE,
                        example != NONE ? (int64_t)snapshot_object(snapshot, example).address : 0);
        cells_path(section, row.pattern, row.guessed);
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
    .takes_brief = true,
    .run = run,
};
