#include <math.h>

#include "analyzer/commands/command.h"
#include "analyzer/wording/finding_rows.h"
#include "analyzer/wording/rankings.h"
#include "analyzer/wording/series.h"
#include "analyzer/wording/workers.h"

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

static void add_trend(struct section *section, const struct placed_trend *placed,
                      bool names_process)
{
    const struct findings *findings = &placed->of->findings;
    const struct trend *trend = placed->trend;
    size_t count = findings->tree->snapshot_count;
    json_t *sizes = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(sizes, json_integer(trend->sizes[i]));
    cell_integer_if(section, names_process, findings->tree->last->facts.pid);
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
    cell_integer(section, findings->tree->last->facts.pid);
    asides_leads(section, &outline);
}

static void say_too_short(const struct request *request, struct answer *answer, size_t processes)
{
    answer_say(answer, "No process has the %d snapshots that a trend takes. %s",
               TRENDS_LEAST_SNAPSHOTS,
               processes > 1 ? "These are of several, which 'pyheapq processes' compares."
                             : "'pyheapq diff' compares any two.");
    if (processes == 1 || request->directory == NULL)
        return;
    AUTO_TEXT command = {0};
    text_append(&command, "pyheapq processes");
    text_append_argument(&command, request->directory);
    answer_next_step(answer, text_string(&command));
}

static json_t *nested_total(const struct trends *trends, const struct total_trend *total)
{
    return trends->count < TRENDS_LEAST_SNAPSHOTS
               ? json_null()
               : json_pack("{sI ss}", "bytes_per_hour", (json_int_t)total->growth.bytes_per_hour,
                           "verdict", verdict_name(total->growth.verdict));
}

static void add_extras(struct answer *answer, const struct trends *trends, int64_t pid)
{
    json_t *times = json_array();
    for (size_t i = 0; i < trends->count; i++)
        json_array_append_new(times, json_real(trends->times[i]));
    answer_extra(answer, "pid", json_integer(pid));
    answer_extra(answer, "times", times);
    answer_extra(answer, "size", nested_total(trends, &trends->objects));
    answer_extra(answer, "used", nested_total(trends, &trends->used));
    answer_extra(answer, "rss", nested_total(trends, &trends->rss));
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {NULL, "PID", UNIT_PLAIN, true},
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
        {"pid", NULL, UNIT_PLAIN, false},
        {0},
    };
    (void)error;
    AUTO_SERIES_LIST processes = series_split(request->snapshots.items, request->snapshots.count);
    vec_each (series, &processes.list)
        warn_of_series(answer, series);
    AUTO_TREE_TRENDS all = tree_trends_find(&processes, request_min_size(request));
    const struct series *longest = series_list_longest(&processes);
    const struct trends *its = &all.each[longest - processes.list.items];
    const bool found = its->count >= TRENDS_LEAST_SNAPSHOTS;
    const bool are_several = processes.list.count > 1;
    add_extras(answer, its, longest->snapshots.items[0]->facts.pid);
    if (!found)
        say_too_short(request, answer, processes.list.count);
    else if (are_several)
        list_worker_trends(answer, &all, request->limit);
    else
        say_before_trends(answer, its, longest);

    struct section *section = answer_section(answer, "rows", columns);
    vec_each (placed, &all.list)
        if (section_has_room(section, request->limit))
            add_trend(section, placed, are_several);
    if (found)
        say_after_trends(answer, all.list.count > 0 ? all.list.items[0].of : its);
    return true;
}

const struct command command_trend = {
    .name = "trend",
    .usage = "(SNAPSHOT SNAPSHOT SNAPSHOT... | DIRECTORY) [--min-size SIZE]",
    .purpose = "what grows steadily over a series of snapshots, and how fast",
    .help = "The verdicts are: steady growth; jump (only in the last interval); warm-up (ever\n"
            "more slowly); plateau (it has stopped); noise (up and down); and shrinking.\n"
            "Snapshots of several processes are a series for each.\n\n"
            "      --min-size SIZE   leave out holders that vary by less (64K by default)\n\n"
            "Example:\n"
            "  pyheapdump -p PID --every 60s --count 10 series/\n"
            "  pyheapq trend series/\n",
    .snapshots = {TRENDS_LEAST_SNAPSHOTS, UNLIMITED},
    .options = OPTION_MIN_SIZE,
    .takes_brief = true,
    .run = run,
};
