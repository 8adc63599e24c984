#include "analyzer/analysis/process/residence.h"
#include "analyzer/analysis/process/type_changes.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/finding_rows.h"
#include "analyzer/wording/rankings.h"
#include "analyzer/wording/series.h"
#include "analyzer/wording/unsharing.h"

enum {
    TYPES_BESIDE_HOLDERS = 10
};

static void add_finding(struct section *section, const struct findings *findings,
                        const struct finding *finding)
{
    struct outline outline = outline_make(findings, finding);
    cell_printf(section, "%zu.", section_row_count(section) + 1);
    cell_integer(section, finding->weight);
    cell_integer(section, finding->change.size);
    cell_integer(section, finding->change.native);
    cell_integer(section, finding->change.count);
    cell_integer(section, finding->change.entries);
    cells_finding(section, &outline);
    if (finding->weight > 0)
        asides_finding(section, &outline);
}

static void list_holders(struct request *request, struct answer *answer)
{
    static const struct column columns[] = {
        {NULL, "", UNIT_COUNT, false},
        {NULL, "GROWTH", UNIT_BYTES_DELTA, false},
        {"size_delta", NULL, UNIT_BYTES_DELTA, false},
        {"native_delta", NULL, UNIT_BYTES_DELTA, false},
        {"count_delta", NULL, UNIT_COUNT_DELTA, false},
        {"entries_delta", NULL, UNIT_COUNT_DELTA, false},
        FINDING_COLUMNS,
        {0},
    };
    AUTO_RANKING ranking;
    ranking_by_growth(&ranking, &request->snapshots.items[0], &request->snapshots.items[1],
                      request_min_size(request));
    say_before_growth(answer, &ranking);
    struct section *section = answer_section(answer, "rows", columns);
    section->headless = true;
    vec_each (finding, &ranking.notable)
        if (section_has_room(section, request->limit))
            add_finding(section, &ranking.findings, *finding);
    say_after_growth(answer, &ranking, request->limit);
}

static void list_types(struct request *request, struct answer *answer, const char *key,
                       size_t limit)
{
    static const struct column columns[] = {
        {NULL, "GROWTH", UNIT_BYTES_DELTA, false},
        {NULL, "NATIVE", UNIT_BYTES_DELTA, true},
        {"size_delta", NULL, UNIT_BYTES_DELTA, false},
        {"count_delta", "OBJECTS", UNIT_COUNT_DELTA, false},
        {"size", "SIZE NOW", UNIT_BYTES, false},
        {"count", "COUNT NOW", UNIT_COUNT, false},
        {"type", "TYPE", UNIT_PLAIN, false},
        {"native_delta", NULL, UNIT_BYTES_DELTA, false},
        {"native", NULL, UNIT_BYTES, false},
        {0},
    };
    AUTO_VEC vec_type_changes changes =
        type_changes_find(&request->snapshots.items[0], &request->snapshots.items[1]);
    struct section *section = answer_section(answer, key, columns);
    vec_each (change, &changes) {
        if ((type_change_size(change) == 0 && type_change_count(change) == 0 &&
             type_change_native(change) == 0) ||
            !section_has_room(section, limit))
            continue;
        cell_integer(section, type_change_size(change) + type_change_native(change));
        cell_integer(section, type_change_native(change));
        cell_integer(section, type_change_size(change));
        cell_integer(section, type_change_count(change));
        cell_integer(section, change->now.size);
        cell_integer(section, change->now.count);
        cell_text(section, change->now.name);
        cell_integer(section, type_change_native(change));
        cell_integer(section, change->now.native);
    }
    if (section_row_count(section) == 0)
        answer_say(answer, "No type changed in count or size.");
}

static bool check_has_private(struct snapshot *snapshot, struct error *error)
{
    if (snapshot_has_private(snapshot))
        return true;
    (void)error_set(
        error, "--by private needs to know which pages were shared, and %s doesn't tell: %s",
        snapshot->path,
        snapshot->facts.format == 1                    ? "it is of format 1"
        : string_equal(snapshot->facts.source, "core") ? "its core doesn't"
                                                       : "the process's pagemap could not be read");
    return error_remedy(error,
                        "Take a new snapshot of the running process, as root or as its user.");
}

static void list_unshared(struct request *request, struct answer *answer)
{
    AUTO_RANKING ranking;
    ranking_by_private(&ranking, &request->snapshots.items[0], &request->snapshots.items[1],
                       request_min_size(request));
    list_private(answer, &ranking, request->limit);
}

static void check_limit(struct answer *answer, const char *what, int64_t growth, uint64_t limit)
{
    if (growth <= (int64_t)limit)
        return;
    answer_warn(answer, "%s grew by %s, which is over the limit of %s", what,
                format_bytes(growth).text, format_bytes((int64_t)limit).text);
    answer->status = EXIT_OVER_LIMIT;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    struct snapshot *before = &request->snapshots.items[0];
    struct snapshot *after = &request->snapshots.items[1];
    if (request_is_by(request, "private") &&
        (!check_has_private(before, error) || !check_has_private(after, error)))
        return false;
    warn_of_pair(answer, before, after);
    say_change(answer, before, after);
    if (request_is_by(request, "private"))
        list_unshared(request, answer);
    else if (request_is_by(request, "type"))
        list_types(request, answer, "rows", request->limit);
    else
        list_holders(request, answer);
    if (request->by == NULL)
        list_types(request, answer, "types",
                   request->limit_given ? request->limit : TYPES_BESIDE_HOLDERS);

    struct residence growth = residence_measure(before, after);
    if (request->given & OPTION_FAIL_OVER)
        check_limit(answer, "the heap", after->facts.size - before->facts.size + growth.held,
                    request->fail_over);
    if (request->given & OPTION_FAIL_OVER_USED)
        check_limit(answer, "memory in use", growth.used, request->fail_over_used);
    answer_extra(answer, "over_limit", json_boolean(answer->status == EXIT_OVER_LIMIT));
    return true;
}

const struct command command_diff = {
    .name = "diff",
    .usage = "(BEFORE AFTER | DIRECTORY) [--by holder|type|private] [--fail-over SIZE] "
             "[--fail-over-used SIZE] "
             "[--min-size SIZE]",
    .purpose = "what grew between two snapshots, by holder and by type",
    .help = "\n"
            "      --by KEY          show only the holders, or only the types; or rank the\n"
            "                        holders by their private bytes, to see what a forked\n"
            "                        worker has stopped sharing\n"
            "      --fail-over SIZE  exit with status 3 if the objects and their C memory grew\n"
            "                        by more than SIZE\n"
            "      --fail-over-used SIZE\n"
            "                        the same for all memory in use: also libraries' and\n"
            "                        unknown C memory, stacks and shared memory\n"
            "      --min-size SIZE   leave out holders that changed by less; by default\n"
            "                        64K, or 1% of all growth if that is more\n\n"
            "Examples:\n"
            "  pyheapq diff before.db after.db\n"
            "  pyheapq diff before.db after.db --by holder --fail-over 10M\n"
            "  pyheapq diff before.db after.db --fail-over-used 50M\n",
    .snapshots = {2, 2},
    .options = OPTION_BY | OPTION_FAIL_OVER | OPTION_FAIL_OVER_USED | OPTION_MIN_SIZE,
    .by_choices = "holder|type|private",
    .takes_brief = true,
    .run = run,
};
