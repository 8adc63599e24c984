#include "analyzer/wording/rankings.h"

#include "analyzer/analysis/process/residence.h"
#include "analyzer/wording/findings.h"
#include "analyzer/wording/ledger.h"
#include "analyzer/wording/unsharing.h"

/* Less than this outside the holders is an arena or two, which come and go all the time. */
#define LEAST_STORY (2 * (int64_t)MIB)

static void say_origins(struct answer *answer, const struct holder_tree *tree,
                        const struct untold *untold)
{
    AUTO_TEXT line = {0};
    for (size_t i = 0; i < untold->origin_count; i++)
        text_printf(&line, "%s%s in %s", i > 0 ? ", " : "",
                    format_weight(tree, untold->origins[i].weight).text,
                    routes_text(tree->routes, untold->origins[i].route));
    if (untold->origin_count > 0 && untold->elsewhere > untold->origins[0].weight)
        text_printf(&line, ", and %s in smaller shares of other packages",
                    format_weight(tree, untold->elsewhere).text);
    answer_say(answer, "Of those two: %s.", text_string(&line));
}

/* Says how much is overhead and how much is in findings that are not listed, and where if that is
 * much. */
static void say_rest(struct answer *answer, const struct ranking *ranking,
                     const struct untold *untold)
{
    const struct holder_tree *tree = &ranking->tree;
    bool is_growth = tree->snapshot_count > 1;
    int64_t overhead = measure_weight(&ranking->findings.overhead);
    answer_extra(answer, is_growth ? "overhead_delta" : "overhead",
                 json_integer(ranking->findings.overhead.size));
    answer_extra(answer, is_growth ? "overhead_native_delta" : "overhead_native",
                 json_integer(ranking->findings.overhead.native));
    answer_extra(answer, is_growth ? "smaller_delta" : "smaller", json_integer(untold->smaller));
    int64_t both = overhead + untold->smaller;
    if (is_growth &&
        MAX(llabs(both), MAX(llabs(overhead), llabs(untold->smaller))) < ranking->least)
        return;
    answer_say(answer,
               "Modules, classes, code and the interpreter's own objects: %s. Smaller holders: %s.",
               format_weight(tree, overhead).text, format_weight(tree, untold->smaller).text);
    if (both >= MAX(is_growth ? ranking->least : USUAL_LOOSE, untold->all / LOOSE_SHARE))
        say_origins(answer, tree, untold);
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

void say_after_suspects(struct answer *answer, const struct ranking *ranking, size_t limit)
{
    struct untold untold = ranking_untold(ranking, limit);
    say_rest(answer, ranking, &untold);
    if (ranking_first(ranking) == NULL)
        return;
    answer_say(answer, "Big is not the same as leaking: 'pyheapq diff' with a later snapshot "
                       "tells what grows.");
    say_next_step(answer, &ranking->findings, ranking_first(ranking));
}

void say_before_growth(struct answer *answer, const struct ranking *ranking)
{
    AUTO_TEXT where = {0};
    say_if_unshared(answer, ranking);
    if (ranking_first(ranking) == NULL &&
        append_used_growth(&where, ranking->tree.first, ranking->tree.last))
        answer_say(answer, "%s. None of the holders has %s of that.", text_string(&where),
                   format_bytes(ranking->least).text);
    else if (ranking_first(ranking) == NULL)
        answer_say(answer, "No holder grew by %s or more.", format_bytes(ranking->least).text);
    answer_break(answer);
}

/* Says what else RSS grew by, so that the lines add up. Returns the most that one kind has. */
static int64_t say_unheld(struct answer *answer, const struct ranking *ranking, int64_t held)
{
    const struct holder_tree *tree = &ranking->tree;
    if (tree->first->facts.rss <= 0 || tree->last->facts.rss <= 0)
        return 0;
    struct residence growth = residence_measure(tree->first, tree->last);
    struct {
        const char *key;
        const char *meaning;
        int64_t bytes;
    } kinds[] = {
        {"tracemalloc", "tracemalloc's tables", growth.bytes[CATEGORY_TRACEMALLOC]},
        {"free", "free in the allocators",
         growth.bytes[CATEGORY_POOL_FREE] + growth.bytes[CATEGORY_MALLOC_FREE]},
        {"files", "pages of files", growth.bytes[CATEGORY_FILES] - growth.held_files},
        {"rest",
         growth.has_owners && snapshot_has_resident_native(tree->last)
             ? "rounding and untouched pages"
             : "other memory",
         tree->last->facts.rss - tree->first->facts.rss - held},
    };
    size_t last = COUNT_OF(kinds) - 1;
    int64_t most = 0;
    bool matters = false;
    json_t *all = json_object();
    AUTO_TEXT line = {0};
    for (size_t i = 0; i <= last; i++) {
        kinds[last].bytes -= i < last ? kinds[i].bytes : 0;
        most = MAX(most, kinds[i].bytes);
        matters |= llabs(kinds[i].bytes) >= ranking->least;
        json_object_set_new(all, kinds[i].key, json_integer(kinds[i].bytes));
        if (llabs(kinds[i].bytes) >= (int64_t)KIB)
            text_printf(&line, "%s%s %s", text_length(&line) > 0 ? ", " : "",
                        format_bytes_delta(kinds[i].bytes).text, kinds[i].meaning);
    }
    answer_extra(answer, "unheld_delta", all);
    if (matters && text_length(&line) > 0)
        answer_say(answer, "In RSS, but in no holder: %s.", text_string(&line));
    return most;
}

void say_after_growth(struct answer *answer, const struct ranking *ranking, size_t limit)
{
    const struct finding *first = ranking_first(ranking);
    struct untold untold = ranking_untold(ranking, limit);
    say_rest(answer, ranking, &untold);
    int64_t unheld = say_unheld(answer, ranking, untold.all);
    if (unsharing_is_the_story(unsharing_total(&ranking->tree), ranking)) {
        say_step_for_unshared(answer, &ranking->tree);
    } else if (unheld >= LEAST_STORY &&
               unheld > MAX(untold.all, first != NULL ? first->weight : 0)) {
        AUTO_TEXT command = {0};
        text_append(&command, "pyheapq memory");
        text_append_argument(&command, ranking->tree.last->path);
        answer_next_step(answer, text_string(&command));
    } else if (first != NULL) {
        say_step_to_writer(answer, &ranking->findings, first);
        say_next_step(answer, &ranking->findings, first);
    }
    answer_break(answer);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"steady growth", "jump",  "warm-up",
                                        "plateau",       "noise", "shrinking"};
    return names[verdict];
}

const char *total_verdict_name(const struct total_trend *total)
{
    return total->is_flat ? "flat" : verdict_name(total->growth.verdict);
}

static void say_total(struct answer *answer, const struct total_trend *total, const char *name)
{
    if (total->first > 0)
        answer_say(answer, "%-15s %s to %s, %s an hour: %s", name, format_bytes(total->first).text,
                   format_bytes(total->last).text,
                   format_bytes_delta(total->growth.bytes_per_hour).text,
                   total_verdict_name(total));
}

void say_before_trends(struct answer *answer, const struct trends *trends,
                       const struct series *series)
{
    answer_say(answer, "%zu snapshots over %s.", trends->count,
               format_duration(trends->times[trends->count - 1] - trends->times[0]).text);
    say_total(answer, &trends->objects, "Python objects");
    say_total(answer, &trends->used, "Memory in use");
    say_total(answer, &trends->rss, "RSS");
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
