#include "analyzer/commands/command.h"
#include "analyzer/wording/finding_rows.h"
#include "analyzer/wording/rankings.h"

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {NULL, "", UNIT_COUNT, false},
        {NULL, "RETAINED", UNIT_BYTES, false},
        {"retained", NULL, UNIT_BYTES, false},
        {"native", NULL, UNIT_BYTES, false},
        {"count", NULL, UNIT_COUNT, false},
        FINDING_COLUMNS,
        {0},
    };
    (void)error;
    AUTO_RANKING ranking;
    ranking_by_size(&ranking, request->snapshots.items, request_min_size(request));
    say_before_suspects(answer, &ranking, request->limit);

    struct section *section = answer_section(answer, "rows", columns);
    section->headless = true;
    vec_each (finding, &ranking.notable) {
        if (!section_has_room(section, request->limit))
            continue;
        struct outline outline = outline_make(&ranking.findings, *finding);
        cell_printf(section, "%zu.", section_row_count(section) + 1);
        cell_integer(section, (*finding)->weight);
        cell_integer(section, (*finding)->change.size);
        cell_integer(section, (*finding)->change.native);
        cell_integer(section, (*finding)->change.count);
        cells_finding(section, &outline);
        asides_finding(section, &outline);
    }
    say_after_suspects(answer, &ranking, request->limit);
    return true;
}

const struct command command_suspects = {
    .name = "suspects",
    .usage = "SNAPSHOT [--min-size SIZE]",
    .purpose = "the few holders that explain the heap",
    .help = "Under each are the places where its bytes are. No byte is reported twice.\n"
            "Native bytes count, and a holder can be a library or some threads.\n\n"
            "      --min-size SIZE   leave out holders that retain less; by default 512K,\n"
            "                        or 1% of the heap if that is more\n\n"
            "Examples:\n"
            "  pyheapq suspects heap.db\n"
            "  pyheapq suspects heap.db --min-size 10K --json\n",
    .snapshots = {1, 1},
    .options = OPTION_MIN_SIZE,
    .takes_brief = true,
    .run = run,
};
