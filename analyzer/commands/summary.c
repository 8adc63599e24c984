#include <inttypes.h>

#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/memory/ledger.h"
#include "common/format.h"

static void say_process(struct report *report, struct snapshot *snapshot)
{
    report_say(report, "Process     %" PRId64 ", %s%s", snapshot_fact(snapshot, "pid"),
               snapshot_fact_text(snapshot, "command"),
               string_equal(snapshot_fact_text(snapshot, "source"), "core") ? ", from a core file"
                                                                            : "");
    int64_t threads = snapshot_fact(snapshot, "threads");
    int64_t interpreters = snapshot_fact(snapshot, "interpreters");
    report_say(report, "Python      %s, %s build, %s thread%s, %s interpreter%s",
               snapshot_fact_text(snapshot, "python_version"),
               snapshot_fact_text(snapshot, "python_build"), format_count(threads).text,
               plural(threads), format_count(interpreters).text, plural(interpreters));

    AUTO_TEXT pause = {0};
    if (snapshot_has_fact(snapshot, "pause_seconds"))
        text_printf(&pause, ", paused for %s",
                    format_duration(snapshot_fact_real(snapshot, "pause_seconds")).text);
    if (snapshot_fact(snapshot, "stops") > 1)
        text_printf(&pause, " (%" PRId64 " stops, %s in all)", snapshot_fact(snapshot, "stops"),
                    format_duration(snapshot_fact_real(snapshot, "total_pause_seconds")).text);
    report_say(report, "Taken       %s%s, %s values",
               format_time(snapshot_fact_real(snapshot, "time")).text, text_string(&pause),
               snapshot_fact(snapshot, "values") > 0 ? "with" : "without");
}

static void say_totals(struct report *report, struct snapshot *snapshot)
{
    int64_t size = snapshot_fact(snapshot, "size");
    int64_t rss = snapshot_fact(snapshot, "rss");
    int64_t swap = snapshot_fact(snapshot, "swap");
    if (rss > 0)
        report_say(report, "RSS         %s%s%s", format_bytes(rss).text,
                   swap > 0 ? ", and in swap " : "", swap > 0 ? format_bytes(swap).text : "");
    report_say(report, "Heap        %s in %s objects, with %s references", format_bytes(size).text,
               format_count(snapshot_fact(snapshot, "objects")).text,
               format_count(snapshot_fact(snapshot, "references")).text);
    report_say(report, "Garbage     %s in %s objects",
               format_bytes(snapshot_fact(snapshot, "garbage_size")).text,
               format_count(snapshot_fact(snapshot, "garbage_objects")).text);
}

static void say_completeness(struct report *report, struct snapshot *snapshot)
{
    int64_t unexplained = snapshot_fact(snapshot, "unexplained_size");
    report_say(report, "Consistency %s", snapshot_fact_text(snapshot, "consistency"));
    if (snapshot_has_fact(snapshot, "partial"))
        report_say(report, "Partial     %s", snapshot_fact_text(snapshot, "partial"));
    report_say(report, "Unexplained %s (%s) in %s objects that only unknown C code holds",
               format_bytes(unexplained).text,
               format_share(unexplained, snapshot_fact(snapshot, "size")).text,
               format_count(snapshot_fact(snapshot, "unexplained_objects")).text);
    report_say(report, "Guessed     %s references",
               format_count(snapshot_fact(snapshot, "guessed_references")).text);
    const char *replay = snapshot_fact_text(snapshot, "replay");
    if (string_equal(replay, "on"))
        report_say(report, "Replay      %s objects of C types, %s failed",
                   format_count(snapshot_fact(snapshot, "replayed_objects")).text,
                   format_count(snapshot_fact(snapshot, "replay_failures")).text);
    else
        report_say(report, "Replay      %s, so the references of C types are guessed",
                   *replay != '\0' ? replay : "off");
    if (snapshot_has_fact(snapshot, "verified_objects"))
        report_say(report, "Verified    %s objects, %s differ",
                   format_count(snapshot_fact(snapshot, "verified_objects")).text,
                   format_count(snapshot_fact(snapshot, "verify_differences")).text);
    if (snapshot_fact(snapshot, "overcounted_objects") > 0)
        report_say(report, "Overcounted %s objects have more references than their count",
                   format_count(snapshot_fact(snapshot, "overcounted_objects")).text);
}

static void list_replay_failures(struct report *report, struct snapshot *snapshot, size_t limit)
{
    static const struct column columns[] = {
        {"count", "FAILED", UNIT_COUNT, false},
        {"type", "IN THE REPLAY OF", UNIT_PLAIN, false},
        {0},
    };
    report_break(report);
    struct section *section = report_section(report, "replay_failures", columns);
    AUTO_QUERY query = query_open(snapshot, "SELECT sum(replay_failures), name FROM type WHERE "
                                            "replay_failures > 0 GROUP BY name ORDER BY 1 DESC, 2");
    while (query_next(&query)) {
        if (!section_has_room(section, limit))
            continue;
        cell_integer(section, query_amount(&query, 0));
        cell_text(section, query_text(&query, 1));
    }
}

static void list_generations(struct report *report, struct snapshot *snapshot)
{
    static const struct column columns[] = {
        {"generation", "GENERATION", UNIT_PLAIN, false},
        {"count", "COUNT", UNIT_COUNT, false},
        {"size", "SIZE", UNIT_BYTES, false},
        {0},
    };
    say_collector(report, snapshot);
    struct section *section = report_section(report, "generations", columns);
    AUTO_QUERY query = query_open(
        snapshot,
        "SELECT name, count, size FROM total WHERE grouping = 'generation' ORDER BY name");
    while (query_next(&query)) {
        cell_text(section, query_text(&query, 0));
        cell_integer(section, query_amount(&query, 1));
        cell_integer(section, query_amount(&query, 2));
    }
}

static void list_facts(struct report *report, struct snapshot *snapshot)
{
    static const struct column columns[] = {
        {"key", NULL, UNIT_PLAIN, false},
        {"value", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct section *section = report_section(report, "rows", columns);
    AUTO_QUERY query = query_open(snapshot, "SELECT key, value FROM fact");
    while (query_next(&query)) {
        cell_text(section, query_text(&query, 0));
        cell_from_sql(section, query.statement, 1);
    }
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    say_process(report, snapshot);
    say_totals(report, snapshot);
    ledger_say_outside(report, NULL, snapshot);
    list_facts(report, snapshot);
    say_completeness(report, snapshot);
    list_replay_failures(report, snapshot, request->limit);
    list_generations(report, snapshot);
    return true;
}

const struct command command_summary = {
    .name = "summary",
    .usage = "SNAPSHOT",
    .purpose = "the process, the heap's totals, and how complete the snapshot is",
    .help = "With --json or --csv, the rows are the keys and values of the meta view.\n\n"
            "Example:\n"
            "  pyheapq summary heap.db\n",
    .snapshots = {1, 1},
    .run = run,
};
