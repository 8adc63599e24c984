#include <string.h>

#include "analyzer/heap/types.h"
#include "analyzer/holders/describe.h"
#include "analyzer/memory/ledger.h"
#include "analyzer/series.h"
#include "common/format.h"

/* Changes under this size, or under this part of all growth, are the noise of a running process. */
#define SMALLEST_CHANGE (64 * (int64_t)KIB)
enum {
    SMALLEST_SHARE = 100,
    TYPES_BESIDE_HOLDERS = 10
};

static int64_t fact_change(struct request *request, const char *key)
{
    return snapshot_fact(&request->snapshots.items[1], key) -
           snapshot_fact(&request->snapshots.items[0], key);
}

static void say_totals(struct request *request, struct report *report)
{
    struct snapshot *before = &request->snapshots.items[0];
    struct snapshot *after = &request->snapshots.items[1];
    double seconds = series_time(after) - series_time(before);
    if (seconds < 0)
        report_warn(report,
                    "the snapshots are in reverse order: %s is the older, so growth shows "
                    "as shrinking",
                    after->path);
    AUTO_TEXT rss = {0};
    if (snapshot_fact(before, "rss") > 0 && snapshot_fact(after, "rss") > 0)
        text_printf(&rss, ", RSS %s", format_bytes_delta(fact_change(request, "rss")).text);
    report_say(report, "In %s: Python objects %s (%s to %s), %s objects%s.",
               format_duration(seconds < 0 ? -seconds : seconds).text,
               format_bytes_delta(fact_change(request, "size")).text,
               format_bytes(snapshot_fact(before, "size")).text,
               format_bytes(snapshot_fact(after, "size")).text,
               format_count_delta(fact_change(request, "objects")).text, text_string(&rss));
    report_break(report);
    report_extra(report, "seconds", json_real(seconds));
    report_extra(report, "size_delta", json_integer(fact_change(request, "size")));
    report_extra(report, "count_delta", json_integer(fact_change(request, "objects")));
    report_extra(report, "rss_delta", json_integer(fact_change(request, "rss")));
}

static void add_finding(struct section *section, const struct findings *findings,
                        const struct finding *finding)
{
    cell_printf(section, "%zu.", section_row_count(section) + 1);
    cell_integer(section, finding->change.size);
    cell_integer(section, finding->change.native);
    cell_integer(section, finding->change.count);
    cell_integer(section, finding->change.entries);
    describe_finding(section, findings, finding);
    if (finding->weight > 0)
        describe_parts(section, findings, finding);
}

static void list_holders(struct request *request, struct report *report)
{
    static const struct column columns[] = {
        {NULL, "", UNIT_COUNT, false},
        {"size_delta", "GROWTH", UNIT_BYTES_DELTA, false},
        {"native_delta", NULL, UNIT_BYTES_DELTA, false},
        {"count_delta", NULL, UNIT_COUNT_DELTA, false},
        {"entries_delta", NULL, UNIT_COUNT_DELTA, false},
        FINDING_COLUMNS,
        {0},
    };
    AUTO_HOLDER_TREE tree = holder_tree_load(request->snapshots.items, 2);
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change);
    int64_t least = request->given & OPTION_MIN_SIZE
                        ? MAX(1, (int64_t)request->min_size)
                        : MAX(SMALLEST_CHANGE, findings.gains / SMALLEST_SHARE);
    bool grew = findings.list.count > 0 && findings.list.items[0].weight >= least;
    if (!grew) {
        report_say(report, "No holder grew by %s or more.", format_bytes(least).text);
        report_break(report);
    }
    struct section *section = report_section(report, "rows", columns);
    section->headless = true;
    vec_each (finding, &findings.list)
        if (llabs(finding->weight) >= least && section_has_room(section, request->limit))
            add_finding(section, &findings, finding);
    describe_rest(report, &findings, least);
    if (grew)
        describe_next_step(report, &findings, findings.list.items);
    report_break(report);
}

struct type_change {
    const char *name;
    int64_t count[2];
    int64_t size[2];
};

static int64_t size_change(const struct type_change *change)
{
    return change->size[1] - change->size[0];
}

static int compare_changes(const void *first, const void *second)
{
    const struct type_change *a = first;
    const struct type_change *b = second;
    return size_change(a) != size_change(b) ? COMPARE(size_change(b), size_change(a))
                                            : strcmp(a->name, b->name);
}

static void list_types(struct request *request, struct report *report, const char *key,
                       size_t limit)
{
    static const struct column columns[] = {
        {"size_delta", "GROWTH", UNIT_BYTES_DELTA, false},
        {"count_delta", "OBJECTS", UNIT_COUNT_DELTA, false},
        {"size", "SIZE NOW", UNIT_BYTES, false},
        {"count", "COUNT NOW", UNIT_COUNT, false},
        {"type", "TYPE", UNIT_PLAIN, false},
        {0},
    };
    AUTO_NAMES names = {0};
    AUTO_VEC VEC(struct type_change) changes = {0};
    for (size_t i = 0; i < 2; i++) {
        AUTO_QUERY query =
            query_open(&request->snapshots.items[i],
                       "SELECT name, count, size FROM total WHERE grouping = 'type'");
        while (query_next(&query)) {
            uint32_t index = intern_string(&names, query_text(&query, 0));
            if (index >= changes.count)
                vec_push(&changes, (struct type_change){.name = query_kept(&query, 0)});
            changes.items[index].count[i] = query_amount(&query, 1);
            changes.items[index].size[i] = query_amount(&query, 2);
        }
    }
    vec_sort(&changes, compare_changes);
    struct section *section = report_section(report, key, columns);
    vec_each (change, &changes) {
        if ((size_change(change) == 0 && change->count[0] == change->count[1]) ||
            !section_has_room(section, limit))
            continue;
        cell_integer(section, size_change(change));
        cell_integer(section, change->count[1] - change->count[0]);
        cell_integer(section, change->size[1]);
        cell_integer(section, change->count[1]);
        cell_text(section, change->name);
    }
    if (section_row_count(section) == 0)
        report_say(report, "No type changed in count or size.");
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    (void)error;
    series_check(request, report);
    say_totals(request, report);
    ledger_say_outside(report, &request->snapshots.items[0], &request->snapshots.items[1]);
    bool by_type = request->by != NULL && string_equal(request->by, "type");
    if (!by_type)
        list_holders(request, report);
    if (by_type)
        list_types(request, report, "rows", request->limit);
    else if (request->by == NULL)
        list_types(request, report, "types",
                   request->limit_given ? request->limit : TYPES_BESIDE_HOLDERS);

    int64_t growth = fact_change(request, "size") + fact_change(request, "native");
    if ((request->given & OPTION_FAIL_OVER) && growth > (int64_t)request->fail_over) {
        report_warn(report, "the heap grew by %s, which is over the limit of %s",
                    format_bytes(growth).text, format_bytes((int64_t)request->fail_over).text);
        report->status = EXIT_OVER_LIMIT;
    }
    return true;
}

const struct command command_diff = {
    .name = "diff",
    .usage = "BEFORE AFTER [--by holder|type] [--fail-over SIZE] [--min-size SIZE]",
    .purpose = "what grew between two snapshots, by holder and by type",
    .help = "\n"
            "      --by KEY          show only the holders, or only the types\n"
            "      --fail-over SIZE  exit with status 3 if the heap grew by more than SIZE\n"
            "      --min-size SIZE   leave out holders that changed by less; by default\n"
            "                        64K, or 1% of all growth if that is more\n\n"
            "Examples:\n"
            "  pyheapq diff before.db after.db\n"
            "  pyheapq diff before.db after.db --by holder --fail-over 10M\n",
    .snapshots = {2, 2},
    .options = OPTION_BY | OPTION_FAIL_OVER | OPTION_MIN_SIZE,
    .by_choices = "holder|type",
    .run = run,
};
