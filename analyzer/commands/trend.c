#include <math.h>

#include "analyzer/holders/describe.h"
#include "analyzer/holders/growth.h"
#include "analyzer/memory/ledger.h"
#include "analyzer/series.h"
#include "common/format.h"

/* A holder that varies by less is not listed. */
#define SMALLEST_RANGE (64 * (int64_t)KIB)
enum {
    WIDEST_SPARKLINE = 24
};

struct trend {
    const struct finding *finding;
    const int64_t *sizes;
    struct growth growth;
};

/* By its change alone, a holder that rose and fell back would be lost in its variable. */
static int64_t weigh_range(const struct holder_tree *tree, uint32_t holder)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < tree->snapshot_count; i++) {
        const struct measure *measure = holder_measure(tree, holder, i);
        least = MIN(least, measure->size + measure->native);
        most = MAX(most, measure->size + measure->native);
    }
    return most - least;
}

/* Returns a row of sizes for each finding's number. The caller frees it. */
static int64_t *sum_series(const struct findings *findings)
{
    const struct holder_tree *tree = findings->tree;
    size_t count = tree->snapshot_count;
    int64_t *sizes = NEW_ARRAY(NULL, int64_t, findings->list.count * count);
    for (uint32_t holder = 0; holder < tree->holders.count; holder++) {
        for (size_t i = 0; i < count && findings->finding_of[holder] != NONE; i++) {
            const struct measure *measure = holder_measure(tree, holder, i);
            sizes[findings->finding_of[holder] * count + i] += measure->size + measure->native;
        }
    }
    return sizes;
}

static int compare_trends(const void *first, const void *second)
{
    const struct growth *a = &((const struct trend *)first)->growth;
    const struct growth *b = &((const struct trend *)second)->growth;
    return a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict) : COMPARE(b->range, a->range);
}

static int64_t per_hour(const struct growth *growth)
{
    return llround(fmax(-1e18, fmin(1e18, growth->bytes_per_second * 3600)));
}

static void cell_sparkline(struct section *section, const struct trend *trend, size_t count)
{
    enum {
        LOWEST_BLOCK = 0x2581,
        LEVELS = 8
    };
    int64_t least = trend->sizes[0];
    for (size_t i = 1; i < count; i++)
        least = MIN(least, trend->sizes[i]);
    AUTO_TEXT line = {0};
    size_t width = MIN(count, WIDEST_SPARKLINE);
    for (size_t i = 0; i < width; i++) {
        int64_t size = trend->sizes[i * (count - 1) / MAX(1, width - 1)];
        double height = (double)(size - least) / (double)MAX(1, trend->growth.range);
        text_append_character(&line,
                              LOWEST_BLOCK + (uint32_t)lround(height * (LEVELS - 1)) % LEVELS);
    }
    cell_text(section, text_string(&line));
}

static void add_trend(struct section *section, const struct findings *findings,
                      const struct trend *trend)
{
    size_t count = findings->tree->snapshot_count;
    json_t *sizes = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(sizes, json_integer(trend->sizes[i]));
    cell_text(section, verdict_name(trend->growth.verdict));
    cell_integer(section, per_hour(&trend->growth));
    cell_integer(section, trend->finding->change.size);
    cell_integer(section, trend->finding->change.count);
    cell_integer(section, trend->sizes[count - 1]);
    cell_nested(section, sizes);
    cell_sparkline(section, trend, count);
    describe_finding(section, findings, trend->finding);
}

static void say_total(struct request *request, struct report *report, const double *times,
                      const char *key, const char *name)
{
    size_t count = request->snapshots.count;
    AUTO_FREE int64_t *sizes = NEW_ARRAY(NULL, int64_t, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = snapshot_fact(&request->snapshots.items[i], key);
    struct growth growth = growth_judge(times, sizes, count);
    if (growth.range < SMALLEST_RANGE)
        growth.verdict = VERDICT_NOISE;
    if (sizes[0] > 0)
        report_say(report, "%-15s %s to %s, %s an hour: %s", name, format_bytes(sizes[0]).text,
                   format_bytes(sizes[count - 1]).text, format_bytes_delta(per_hour(&growth)).text,
                   growth.range < SMALLEST_RANGE ? "flat" : verdict_name(growth.verdict));
    report_extra(report, key,
                 json_pack("{sI ss}", "bytes_per_hour", (json_int_t)per_hour(&growth), "verdict",
                           verdict_name(growth.verdict)));
}

static void list_trends(struct request *request, struct report *report, const double *times)
{
    static const struct column columns[] = {
        {"verdict", "VERDICT", UNIT_PLAIN, false},
        {"bytes_per_hour", "PER HOUR", UNIT_BYTES_DELTA, false},
        {"size_delta", "GROWTH", UNIT_BYTES_DELTA, false},
        {"count_delta", NULL, UNIT_COUNT_DELTA, false},
        {"size", "NOW", UNIT_BYTES, false},
        {"sizes", NULL, UNIT_PLAIN, false},
        {NULL, "SHAPE", UNIT_PLAIN, false},
        FINDING_COLUMNS,
        {0},
    };
    size_t count = request->snapshots.count;
    int64_t least =
        request->given & OPTION_MIN_SIZE ? MAX(1, (int64_t)request->min_size) : SMALLEST_RANGE;
    AUTO_HOLDER_TREE tree = holder_tree_load(request->snapshots.items, count);
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_range);
    AUTO_FREE int64_t *sizes = sum_series(&findings);
    AUTO_VEC VEC(struct trend) trends = {0};
    vec_each (finding, &findings.list) {
        const int64_t *series = &sizes[finding->number * count];
        struct growth growth = growth_judge(times, series, count);
        if (growth.range >= least)
            vec_push(&trends, (struct trend){finding, series, growth});
    }
    vec_sort(&trends, compare_trends);

    struct section *section = report_section(report, "rows", columns);
    vec_each (trend, &trends)
        if (section_has_room(section, request->limit))
            add_trend(section, &findings, trend);
    if (trends.count > 0 && trends.items[0].growth.verdict == VERDICT_STEADY)
        describe_next_step(report, &findings, trends.items[0].finding);
    else
        report_say(report, "No holder grew steadily by %s or more.", format_bytes(least).text);
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    (void)error;
    series_sort(request);
    series_check(request, report);
    size_t count = request->snapshots.count;
    AUTO_FREE double *times = NEW_ARRAY(NULL, double, count);
    json_t *nested_times = json_array();
    for (size_t i = 0; i < count; i++) {
        times[i] = series_time(&request->snapshots.items[i]);
        json_array_append_new(nested_times, json_real(times[i]));
    }
    report_extra(report, "times", nested_times);
    report_say(report, "%zu snapshots over %s.", count,
               format_duration(times[count - 1] - times[0]).text);
    say_total(request, report, times, "size", "Python objects");
    say_total(request, report, times, "rss", "RSS");
    report_break(report);
    ledger_say_outside(report, request->snapshots.items, vec_last(&request->snapshots));
    list_trends(request, report, times);
    return true;
}

const struct command command_trend = {
    .name = "trend",
    .usage = "(SNAPSHOT SNAPSHOT SNAPSHOT... | DIRECTORY) [--min-size SIZE]",
    .purpose = "what grows steadily over a series of snapshots, and how fast",
    .help = "The verdicts are: steady growth; jump (only in the last interval); warm-up (ever\n"
            "more slowly); plateau (it has stopped); noise (up and down); and shrinking.\n\n"
            "      --min-size SIZE   leave out holders that vary by less (64K by default)\n\n"
            "Example:\n"
            "  pyheapdump -p PID --every 60s --count 10 series/\n"
            "  pyheapq trend series/\n",
    .snapshots = {3, UNLIMITED},
    .options = OPTION_MIN_SIZE,
    .run = run,
};
