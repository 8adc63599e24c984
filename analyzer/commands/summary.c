#include <inttypes.h>

#include "analyzer/commands/command.h"
#include "analyzer/wording/ledger.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"
#include "schema/read/types.h"

static void say_process(struct answer *answer, struct snapshot *snapshot)
{
    answer_say(answer, "Process     %" PRId64 ", %s%s", snapshot->facts.pid,
               snapshot->facts.command,
               string_equal(snapshot->facts.source, "core") ? ", from a core file" : "");
    int64_t threads = snapshot->facts.threads;
    int64_t interpreters = snapshot->facts.interpreters;
    answer_say(answer, "Python      %s, %s build, %s thread%s, %s interpreter%s",
               snapshot->facts.python_version, snapshot->facts.python_build,
               format_count(threads).text, plural(threads), format_count(interpreters).text,
               plural(interpreters));

    AUTO_TEXT pause = {0};
    if (snapshot->facts.known.pause_seconds)
        text_printf(&pause, ", paused for %s", format_duration(snapshot->facts.pause_seconds).text);
    if (snapshot->facts.stops > 1)
        text_printf(&pause, " (%" PRId64 " stops, %s in all)", snapshot->facts.stops,
                    format_duration(snapshot->facts.total_pause_seconds).text);
    answer_say(answer, "Taken       %s%s, %s values%s", format_time(snapshot->facts.time).text,
               text_string(&pause), snapshot->facts.values > 0 ? "with" : "without",
               snapshot->facts.brief ? ", brief" : "");
    if (snapshot->facts.known.trigger && !string_equal(snapshot->facts.trigger, TRIGGER_REQUEST))
        answer_say(answer, "Trigger     %s", snapshot->facts.trigger);
}

static void say_native(struct answer *answer, const struct facts *facts)
{
    const struct {
        int64_t bytes;
        const char *what;
    } kinds[] = {
        {facts->native - facts->native_files - facts->native_stacks, "objects' C memory"},
        {facts->native_files, "their mapped pages"},
        {facts->native_stacks, "stacks"},
        {facts->library_bytes, "libraries'"},
        {facts->unknown_bytes, "unknown"},
    };
    AUTO_TEXT line = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].bytes > 0)
            text_printf(&line, "%s%s %s", text_length(&line) > 0 ? ", " : "",
                        format_bytes(kinds[i].bytes).text, kinds[i].what);
    if (text_length(&line) > 0)
        answer_say(answer, "Native      %s", text_string(&line));
}

static void say_totals(struct answer *answer, struct snapshot *snapshot)
{
    int64_t size = snapshot->facts.size;
    int64_t rss = snapshot->facts.rss;
    int64_t swap = snapshot->facts.swap;
    if (rss > 0)
        answer_say(answer, "RSS         %s%s%s", format_bytes(rss).text,
                   swap > 0 ? ", and in swap " : "", swap > 0 ? format_bytes(swap).text : "");
    if (snapshot->facts.known.pss)
        answer_say(answer, "Private     %s; with its part of what it shares, %s (PSS)",
                   format_bytes(snapshot->facts.private).text,
                   format_bytes(snapshot->facts.pss).text);
    say_used(answer, snapshot, "In use      ", "");
    answer_say(answer, "Heap        %s in %s objects, with %s references", format_bytes(size).text,
               format_count(snapshot->facts.objects).text,
               format_count(snapshot->facts.references).text);
    say_native(answer, &snapshot->facts);
    answer_say(answer, "Garbage     %s in %s objects",
               format_bytes(snapshot->facts.garbage_size).text,
               format_count(snapshot->facts.garbage_objects).text);
}

static void say_completeness(struct answer *answer, struct snapshot *snapshot)
{
    int64_t unexplained = snapshot->facts.unexplained_size;
    answer_say(answer, "Consistency %s", snapshot->facts.consistency);
    if (snapshot->facts.known.partial)
        answer_say(answer, "Partial     %s", snapshot->facts.partial);
    answer_say(answer, "Unexplained %s (%s) in %s objects that only unknown C code holds",
               format_bytes(unexplained).text, format_share(unexplained, snapshot->facts.size).text,
               format_count(snapshot->facts.unexplained_objects).text);
    answer_say(answer, "Guessed     %s references",
               format_count(snapshot->facts.guessed_references).text);
    const char *replay = snapshot->facts.replay;
    if (string_equal(replay, "on"))
        answer_say(answer, "Replay      %s objects of C types, %s failed",
                   format_count(snapshot->facts.replayed_objects).text,
                   format_count(snapshot->facts.replay_failures).text);
    else
        answer_say(answer, "Replay      %s, so the references of C types are guessed",
                   *replay != '\0' ? replay : "off");
    if (snapshot->facts.known.verified_objects)
        answer_say(answer, "Verified    %s objects, %s differ",
                   format_count(snapshot->facts.verified_objects).text,
                   format_count(snapshot->facts.verify_differences).text);
    if (snapshot->facts.overcounted_objects > 0)
        answer_say(answer, "Overcounted %s objects have more references than their count",
                   format_count(snapshot->facts.overcounted_objects).text);
}

static void list_replay_failures(struct answer *answer, struct snapshot *snapshot, size_t limit)
{
    static const struct column columns[] = {
        {"count", "FAILED", UNIT_COUNT, false},
        {"type", "IN THE REPLAY OF", UNIT_PLAIN, false},
        {0},
    };
    answer_break(answer);
    struct section *section = answer_section(answer, "replay_failures", columns);
    AUTO_VEC vec_total_rows types = snapshot_replay_failures(snapshot);
    vec_each (type, &types) {
        if (!section_has_room(section, limit))
            continue;
        cell_integer(section, type->count);
        cell_text(section, type->name);
    }
}

static void list_generations(struct answer *answer, struct snapshot *snapshot)
{
    static const struct column columns[] = {
        {"generation", "GENERATION", UNIT_PLAIN, false},
        {"count", "COUNT", UNIT_COUNT, false},
        {"size", "SIZE", UNIT_BYTES, false},
        {"native", "NATIVE", UNIT_BYTES, true},
        {0},
    };
    say_collector(answer, snapshot);
    struct section *section = answer_section(answer, "generations", columns);
    AUTO_VEC vec_total_rows totals = snapshot_totals(snapshot, "generation", TOTALS_BY_NAME);
    vec_each (total, &totals) {
        cell_text(section, total->name);
        cell_integer(section, total->count);
        cell_integer(section, total->size);
        cell_integer(section, total->native);
    }
}

static bool list_facts(struct answer *answer, struct snapshot *snapshot, struct error *error)
{
    static const struct column columns[] = {
        {"key", NULL, UNIT_PLAIN, false},
        {"value", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_STATEMENT statement = {0};
    if (!statement_open_facts(&statement, snapshot, error))
        return false;
    while (statement_next(&statement)) {
        cell_datum(section, statement_datum(&statement, 0));
        cell_datum(section, statement_datum(&statement, 1));
    }
    return statement_check(&statement, error);
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    struct snapshot *snapshot = request->snapshots.items;
    say_process(answer, snapshot);
    say_totals(answer, snapshot);
    say_outside(answer, NULL, snapshot);
    if (!list_facts(answer, snapshot, error))
        return false;
    say_completeness(answer, snapshot);
    list_replay_failures(answer, snapshot, request->limit);
    list_generations(answer, snapshot);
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
    .takes_brief = true,
    .run = run,
};
