#include "analyzer/analysis/objects/churn.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/series.h"
#include "common/format.h"

static void add_row(struct section *section, struct snapshot *later, const struct churn *churn)
{
    cell_integer(section, later->facts.gc_epoch);
    cell_real(section, later->facts.time);
    cell_text(section, format_time(later->facts.time).text);
    cell_integer(section, churn->new_count);
    cell_integer(section, churn->freed_count);
    cell_integer(section, churn->new_size);
    cell_integer(section, churn->freed_size);
    cell_integer(section, churn->count);
    for (size_t i = 0; i < CHURN_GENERATIONS; i++)
        cell_integer(section, churn->in_generation[i]);
    cell_integer(section, later->facts.gc_collections0);
    cell_integer(section, later->facts.gc_collections1);
    cell_integer(section, later->facts.gc_collections2);
    cell_text(section, churn->type);
}

static void add_interval(struct section *section, struct snapshot *earlier, struct snapshot *later,
                         size_t limit)
{
    AUTO_NAMES names = {0};
    AUTO_VEC vec_churn by_type = churn_count(earlier, later, &names);
    for (size_t i = 0; i < MIN(limit, by_type.count); i++)
        add_row(section, later, &by_type.items[i]);
    section->omitted += (int64_t)(by_type.count - MIN(limit, by_type.count));
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"gc_epoch", "GC EPOCH", UNIT_COUNT, false},  {"time", NULL, UNIT_PLAIN, false},
        {"utc", "TIME", UNIT_PLAIN, false},           {"num_new", "NEW", UNIT_COUNT, false},
        {"num_freed", "FREED", UNIT_COUNT, false},    {"size_new", NULL, UNIT_BYTES, false},
        {"size_freed", NULL, UNIT_BYTES, false},      {"count", "NOW", UNIT_COUNT, false},
        {"gen0", "GEN 0", UNIT_COUNT, false},         {"gen1", "GEN 1", UNIT_COUNT, false},
        {"gen2", "GEN 2", UNIT_COUNT, false},         {"gc_collections0", NULL, UNIT_COUNT, false},
        {"gc_collections1", NULL, UNIT_COUNT, false}, {"gc_collections2", NULL, UNIT_COUNT, false},
        {"type", "TYPE", UNIT_PLAIN, false},          {0},
    };
    (void)error;
    AUTO_SERIES series = series_choose(request->snapshots.items, request->snapshots.count);
    warn_of_series(answer, &series);
    struct section *section = answer_section(answer, "rows", columns);
    for (size_t i = 1; i < series.snapshots.count; i++)
        add_interval(section, series.snapshots.items[i - 1], series.snapshots.items[i],
                     request->limit);
    if (section_row_count(section) == 0)
        answer_say(answer, "No object was seen to come or go.");
    answer_say(answer,
               "These are lower bounds: an object is missed if it came and went between two");
    answer_say(answer, "snapshots, or took over the address of another of its type.");
    answer_extra(answer, "lower_bounds", json_true());
    return true;
}

const struct command command_churn = {
    .name = "churn",
    .usage = "(SNAPSHOT SNAPSHOT... | DIRECTORY)",
    .purpose = "how many objects of each type came and went",
    .help = "Each snapshot is compared with the one before, and the limit is for each such\n"
            "pair. Addresses get reused, so the counts are lower bounds.\n\n"
            "Examples:\n"
            "  pyheapq churn before.db after.db\n"
            "  pyheapq churn series/ -n 0 --csv > churn.csv\n",
    .snapshots = {2, UNLIMITED},
    .run = run,
};
