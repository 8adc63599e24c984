#include <math.h>

#include "analyzer/commands/command.h"
#include "analyzer/wording/finding_rows.h"
#include "analyzer/wording/rankings.h"
#include "analyzer/wording/series.h"

enum {
    WIDEST_SPARKLINE = 24
};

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
    cell_integer(section, trend->growth.bytes_per_hour);
    cell_integer(section, measure_weight(&trend->finding->change));
    cell_integer(section, trend->finding->change.size);
    cell_integer(section, trend->finding->change.count);
    cell_integer(section, trend->sizes[count - 1]);
    cell_nested(section, sizes);
    cell_sparkline(section, trend, count);
    struct outline outline = outline_make(findings, trend->finding);
    cells_finding(section, &outline);
    cell_integer(section, trend->finding->change.native);
    asides_leads(section, &outline);
}

static void say_too_short(struct answer *answer)
{
    answer_say(
        answer,
        "No process has the %d snapshots that a trend takes. 'pyheapq diff' compares any two.",
        TRENDS_LEAST_SNAPSHOTS);
    answer_extra(answer, "size", json_null());
    answer_extra(answer, "used", json_null());
    answer_extra(answer, "rss", json_null());
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"verdict", "VERDICT", UNIT_PLAIN, false},
        {"bytes_per_hour", "PER HOUR", UNIT_BYTES_DELTA, false},
        {NULL, "GROWTH", UNIT_BYTES_DELTA, false},
        {"size_delta", NULL, UNIT_BYTES_DELTA, false},
        {"count_delta", NULL, UNIT_COUNT_DELTA, false},
        {"size", "NOW", UNIT_BYTES, false},
        {"sizes", NULL, UNIT_PLAIN, false},
        {NULL, "SHAPE", UNIT_PLAIN, false},
        FINDING_COLUMNS,
        {"native_delta", NULL, UNIT_BYTES_DELTA, false},
        {0},
    };
    (void)error;
    AUTO_SERIES series = series_choose(request->snapshots.items, request->snapshots.count);
    warn_of_series(answer, &series);
    AUTO_TRENDS trends;
    bool found = trends_find(&trends, &series, request_min_size(request));

    json_t *times = json_array();
    for (size_t i = 0; i < trends.count; i++)
        json_array_append_new(times, json_real(trends.times[i]));
    answer_extra(answer, "times", times);
    if (found)
        say_before_trends(answer, &trends, &series);
    else
        say_too_short(answer);

    struct section *section = answer_section(answer, "rows", columns);
    vec_each (trend, &trends.list)
        if (section_has_room(section, request->limit))
            add_trend(section, &trends.findings, trend);
    if (found)
        say_after_trends(answer, &trends);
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
    .snapshots = {TRENDS_LEAST_SNAPSHOTS, UNLIMITED},
    .options = OPTION_MIN_SIZE,
    .takes_brief = true,
    .run = run,
};
