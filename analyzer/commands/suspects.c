#include "analyzer/command.h"
#include "analyzer/holders/describe.h"
#include "analyzer/memory/ledger.h"
#include "common/format.h"

/* A holder under this size, or under this part of the heap, explains nothing. */
#define SMALLEST_SUSPECT (512 * (int64_t)KIB)
enum {
    SMALLEST_SHARE = 100
};

static void say_totals(struct report *report, struct snapshot *snapshot,
                       const struct findings *findings, int64_t least, size_t limit)
{
    int64_t count = 0;
    int64_t retained = 0;
    int64_t native = 0;
    vec_each (finding, &findings->list) {
        if (finding->weight >= least && (size_t)count < limit) {
            count++;
            retained += finding->change.size;
            native += finding->change.native;
        }
    }
    int64_t heap = snapshot_fact(snapshot, "size");
    AUTO_TEXT line = {0};
    if (snapshot_fact(snapshot, "rss") > 0)
        text_printf(&line, "RSS %s, ", format_bytes(snapshot_fact(snapshot, "rss")).text);
    text_printf(&line, "Python objects %s. ", format_bytes(heap).text);
    if (count == 0)
        text_printf(&line, "No holder stands out: none retains %s", format_bytes(least).text);
    else
        text_printf(&line, "%s holder%s retain%s %s of them", format_count(count).text,
                    plural(count), count == 1 ? "s" : "", format_share(retained, heap).text);
    if (native >= least)
        text_printf(&line, ", and %s of native memory (inferred)", format_bytes(native).text);
    report_say(report, "%s.", text_string(&line));
    report_break(report);
    report_extra(report, "size", json_integer(heap));
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {NULL, "", UNIT_COUNT, false},
        {"retained", "RETAINED", UNIT_BYTES, false},
        {"native", NULL, UNIT_BYTES, false},
        {"count", NULL, UNIT_COUNT, false},
        FINDING_COLUMNS,
        {0},
    };
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_HOLDER_TREE tree = holder_tree_load(snapshot, 1);
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change);
    int64_t least = request->given & OPTION_MIN_SIZE
                        ? MAX(1, (int64_t)request->min_size)
                        : MAX(SMALLEST_SUSPECT, findings.gains / SMALLEST_SHARE);
    say_totals(report, snapshot, &findings, least, request->limit);
    ledger_say_outside(report, NULL, snapshot);

    struct section *section = report_section(report, "rows", columns);
    section->headless = true;
    vec_each (finding, &findings.list) {
        if (finding->weight < least || !section_has_room(section, request->limit))
            continue;
        cell_printf(section, "%zu.", section_row_count(section) + 1);
        cell_integer(section, finding->change.size);
        cell_integer(section, finding->change.native);
        cell_integer(section, finding->change.count);
        describe_finding(section, &findings, finding);
        describe_parts(section, &findings, finding);
    }
    describe_rest(report, &findings, least);
    if (section_row_count(section) > 0) {
        report_say(report, "Big is not the same as leaking: 'pyheapq diff' with a later snapshot "
                           "tells what grows.");
        describe_next_step(report, &findings, findings.list.items);
    }
    return true;
}

const struct command command_suspects = {
    .name = "suspects",
    .usage = "SNAPSHOT [--min-size SIZE]",
    .purpose = "the few holders that explain the heap",
    .help = "Under each are the places where its bytes are. No byte is reported twice.\n\n"
            "      --min-size SIZE   leave out holders that retain less; by default 512K,\n"
            "                        or 1% of the heap if that is more\n\n"
            "Examples:\n"
            "  pyheapq suspects heap.db\n"
            "  pyheapq suspects heap.db --min-size 10K --json\n",
    .snapshots = {1, 1},
    .options = OPTION_MIN_SIZE,
    .run = run,
};
