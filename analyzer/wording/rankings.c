#include "analyzer/wording/rankings.h"

#include "analyzer/wording/findings.h"
#include "analyzer/wording/ledger.h"

/* Says how much is overhead, and how much is in findings that are not notable. */
static void say_rest(struct answer *answer, const struct ranking *ranking)
{
    const struct holder_tree *tree = &ranking->tree;
    bool is_growth = tree->snapshot_count > 1;
    int64_t overhead = measure_weight(&ranking->findings.overhead);
    int64_t remainder = findings_remainder(&ranking->findings, ranking->least);
    answer_extra(answer, is_growth ? "overhead_delta" : "overhead",
                 json_integer(ranking->findings.overhead.size));
    answer_extra(answer, is_growth ? "overhead_native_delta" : "overhead_native",
                 json_integer(ranking->findings.overhead.native));
    if (llabs(overhead) >= ranking->least || llabs(remainder) >= ranking->least || !is_growth)
        answer_say(
            answer,
            "Modules, classes, code and the interpreter's own objects: %s. Smaller holders: %s.",
            format_weight(tree, overhead).text, format_weight(tree, remainder).text);
}

void say_before_suspects(struct answer *answer, const struct ranking *ranking, size_t limit)
{
    struct snapshot *snapshot = ranking->tree.last;
    int64_t least = ranking->least;
    int64_t count = (int64_t)MIN(limit, ranking->notable.count);
    int64_t retained = 0;
    int64_t native = 0;
    for (int64_t i = 0; i < count; i++) {
        retained += ranking->notable.items[i]->change.size;
        native += ranking->notable.items[i]->change.native;
    }

    int64_t heap = snapshot->facts.size;
    AUTO_TEXT line = {0};
    if (snapshot->facts.rss > 0)
        text_printf(&line, "RSS %s, ", format_bytes(snapshot->facts.rss).text);
    text_printf(&line, "Python objects %s. ", format_bytes(heap).text);
    if (count == 0)
        text_printf(&line, "No holder stands out: none retains %s", format_bytes(least).text);
    else if (native > retained)
        text_printf(&line,
                    "%s holder%s ha%s %s: %s of native memory (inferred), and %s of the objects",
                    format_count(count).text, plural(count), count == 1 ? "s" : "ve",
                    format_bytes(retained + native).text, format_bytes(native).text,
                    format_share(retained, heap).text);
    else
        text_printf(&line, "%s holder%s retain%s %s of them", format_count(count).text,
                    plural(count), count == 1 ? "s" : "", format_share(retained, heap).text);
    if (native >= least && native <= retained)
        text_printf(&line, ", and %s of native memory (inferred)", format_bytes(native).text);
    answer_say(answer, "%s.", text_string(&line));
    answer_break(answer);
    answer_extra(answer, "size", json_integer(heap));
    say_outside(answer, NULL, snapshot);
}

void say_after_suspects(struct answer *answer, const struct ranking *ranking)
{
    say_rest(answer, ranking);
    if (ranking_first(ranking) == NULL)
        return;
    answer_say(answer, "Big is not the same as leaking: 'pyheapq diff' with a later snapshot "
                       "tells what grows.");
    say_next_step(answer, &ranking->findings, ranking_first(ranking));
}

void say_before_growth(struct answer *answer, const struct ranking *ranking)
{
    AUTO_TEXT where = {0};
    if (ranking_first(ranking) == NULL &&
        append_used_growth(&where, ranking->tree.first, ranking->tree.last))
        answer_say(answer, "%s. None of the holders has %s of that.", text_string(&where),
                   format_bytes(ranking->least).text);
    else if (ranking_first(ranking) == NULL)
        answer_say(answer, "No holder grew by %s or more.", format_bytes(ranking->least).text);
    answer_break(answer);
}

void say_after_growth(struct answer *answer, const struct ranking *ranking)
{
    say_rest(answer, ranking);
    if (ranking_first(ranking) != NULL)
        say_next_step(answer, &ranking->findings, ranking_first(ranking));
    answer_break(answer);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"steady growth", "jump",  "warm-up",
                                        "plateau",       "noise", "shrinking"};
    return names[verdict];
}

static void say_total(struct answer *answer, const struct total_trend *total, const char *key,
                      const char *name)
{
    const char *verdict = verdict_name(total->growth.verdict);
    if (total->first > 0)
        answer_say(answer, "%-15s %s to %s, %s an hour: %s", name, format_bytes(total->first).text,
                   format_bytes(total->last).text,
                   format_bytes_delta(total->growth.bytes_per_hour).text,
                   total->is_flat ? "flat" : verdict);
    answer_extra(answer, key,
                 json_pack("{sI ss}", "bytes_per_hour", (json_int_t)total->growth.bytes_per_hour,
                           "verdict", verdict));
}

void say_before_trends(struct answer *answer, const struct trends *trends,
                       const struct series *series)
{
    answer_say(answer, "%zu snapshots over %s.", trends->count,
               format_duration(trends->times[trends->count - 1] - trends->times[0]).text);
    say_total(answer, &trends->objects, "size", "Python objects");
    say_total(answer, &trends->used, "used", "Memory in use");
    say_total(answer, &trends->rss, "rss", "RSS");
    answer_break(answer);
    say_outside(answer, series->snapshots.items[0], *vec_last(&series->snapshots));
}

void say_after_trends(struct answer *answer, const struct trends *trends)
{
    AUTO_TEXT where = {0};
    if (trends_leak(trends) != NULL)
        say_next_step(answer, &trends->findings, trends_leak(trends)->finding);
    else if (append_used_growth(&where, trends->tree.first, trends->tree.last))
        answer_say(answer, "%s. None of the holders grew steadily by %s or more.",
                   text_string(&where), format_bytes(trends->least).text);
    else
        answer_say(answer, "No holder grew steadily by %s or more.",
                   format_bytes(trends->least).text);
}
