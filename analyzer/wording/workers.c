#include "analyzer/wording/workers.h"

#include "analyzer/analysis/holders/outline.h"
#include "analyzer/wording/rankings.h"
#include "common/format.h"

/* Dumping a tree takes less. Over a longer time, its processes' shares of a page have moved. */
#define ONE_MOMENT_SECONDS 300

void say_before_workers(struct answer *answer, const struct workers *workers)
{
    AUTO_TEXT who = {0};
    text_printf(&who, workers->counted == 1 ? "%zu process" : "%zu processes", workers->counted);
    if (!workers->has_pss)
        answer_say(answer,
                   "%s, with %s of RSS. That counts what they share several times, and not every "
                   "snapshot tells how much that is.",
                   text_string(&who), format_bytes(workers->rss).text);
    else
        answer_say(answer, "%s cost%s %s (PSS), of which %s is private. %s %s.", text_string(&who),
                   workers->counted == 1 ? "s" : "", format_bytes(workers->pss).text,
                   format_bytes(workers->private_bytes).text,
                   workers->counted == 1 ? "Its RSS is" : "Their RSS adds up to",
                   format_bytes(workers->rss).text);
    if (workers->counted < workers->list.count)
        answer_say(answer, "That leaves out %zu that had ended before the last round.",
                   workers->list.count - workers->counted);
    if (workers->are_by_own_size && workers->counted > 1)
        answer_warn(answer, "each process was dumped at its own peak or level, and they may "
                            "never have run together, so their total is of no one moment");
    else if (workers->seconds > ONE_MOMENT_SECONDS)
        answer_warn(answer, "the snapshots are up to %s apart, so their total is of no one moment",
                    format_duration(workers->seconds).text);
    answer_extra(answer, "rss", json_integer(workers->rss));
    answer_extra(answer, "pss", workers->has_pss ? json_integer(workers->pss) : json_null());
    answer_extra(answer, "private",
                 workers->has_pss ? json_integer(workers->private_bytes) : json_null());
    answer_break(answer);
}

void worker_phrase_difference(struct text *text, vec_name_spans *spans, const struct worker *worker)
{
    if (worker->holder != NULL) {
        text_printf(text, "%s in ", format_bytes_delta(worker->holder_excess).text);
        append_holder_name(text, spans, worker->holder, worker->head);
        text_append(text, worker->is_unshared ? " (copy-on-write)" : "");
    } else if (worker->typical != NULL) {
        text_printf(text, "%s, in no one holder", format_bytes_delta(worker->excess).text);
    }
}

static void add_worker(struct section *section, const struct worker *worker)
{
    const struct facts *facts = &worker->snapshot->facts;
    AUTO_TEXT difference = {0};
    worker_phrase_difference(&difference, NULL, worker);
    cell_integer(section, facts->pid);
    cell_integer_if(section, facts->known.parent_pid, facts->parent_pid);
    cell_integer_if(section, facts->known.rss, facts->rss);
    cell_integer_if(section, facts->known.pss, facts->pss);
    cell_integer_if(section, facts->known.private, facts->private);
    cell_text_if_any(section, worker->has_ended ? "ended" : "");
    cell_text_if_any(section, text_string(&difference));
    cell_text_if_any(section, worker->holder != NULL ? worker->holder : "");
    cell_integer_if(section, worker->holder != NULL, worker->holder_excess);
    cell_boolean(section, worker->has_ended);
    cell_text(section, worker->snapshot->path);
}

void say_after_workers(struct answer *answer, const struct workers *workers)
{
    const struct worker *odd = NULL;
    vec_each (worker, &workers->list)
        odd =
            worker->typical != NULL && (odd == NULL || worker->excess > odd->excess) ? worker : odd;
    AUTO_TEXT command = {0};
    text_append(&command, odd != NULL ? "pyheapq diff" : "pyheapq suspects");
    if (odd != NULL)
        text_append_argument(&command, odd->typical->path);
    text_append_argument(&command, (odd != NULL ? odd : workers->list.items)->snapshot->path);
    text_append(&command, odd != NULL && odd->is_unshared ? " --by private" : "");
    if (odd == NULL && workers->has_pss && workers->list.count > 1)
        answer_say(answer, "No worker has much more than its siblings.");
    answer_next_step(answer, text_string(&command));
}

void list_workers(struct answer *answer, const struct workers *workers, size_t limit)
{
    static const struct column columns[] = {
        {"pid", "PID", UNIT_PLAIN, false},
        {"parent", "PARENT", UNIT_PLAIN, true},
        {"rss", "RSS", UNIT_BYTES, false},
        {"pss", "PSS", UNIT_BYTES, true},
        {"private", "PRIVATE", UNIT_BYTES, true},
        {NULL, "STATE", UNIT_PLAIN, true},
        {NULL, "BEYOND ITS SIBLINGS", UNIT_PLAIN, true},
        {"holder", NULL, UNIT_PLAIN, false},
        {"holder_excess", NULL, UNIT_BYTES, false},
        {"ended", NULL, UNIT_PLAIN, false},
        {"file", NULL, UNIT_PLAIN, false},
        {0},
    };
    say_before_workers(answer, workers);
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (worker, &workers->list)
        if (section_has_room(section, limit))
            add_worker(section, worker);
    say_after_workers(answer, workers);
    answer_break(answer);
}

static void add_worker_trend(struct section *section, const struct trends *trends,
                             const struct series *series)
{
    bool is_judged = trends->count >= TRENDS_LEAST_SNAPSHOTS;
    json_t *times = json_array();
    for (size_t i = 0; i < trends->count; i++)
        json_array_append_new(times, json_real(trends->times[i]));
    cell_integer(section, series->snapshots.items[0]->facts.pid);
    cell_integer(section, (int64_t)trends->count);
    cell_integer_if(section, is_judged, trends->used.first);
    cell_integer_if(section, is_judged, trends->used.last);
    cell_integer_if(section, is_judged, trends->used.growth.bytes_per_hour);
    cell_text_if_any(section, is_judged ? total_verdict_name(&trends->used) : "");
    cell_text_if_any(section,
                     trends_leak(trends) != NULL
                         ? outline_make(&trends->findings, trends_leak(trends)->finding).name
                         : "");
    cell_nested(section, times);
}

void list_worker_trends(struct answer *answer, const struct tree_trends *trends, size_t limit)
{
    static const struct column columns[] = {
        {"pid", "PID", UNIT_PLAIN, false},
        {"snapshots", "SNAPSHOTS", UNIT_COUNT, false},
        {"used_first", "IN USE AT FIRST", UNIT_BYTES, false},
        {"used", "AT LAST", UNIT_BYTES, false},
        {"bytes_per_hour", "PER HOUR", UNIT_BYTES_DELTA, false},
        {"verdict", "VERDICT", UNIT_PLAIN, false},
        {"holder", "GROWS STEADILY", UNIT_PLAIN, true},
        {"times", NULL, UNIT_PLAIN, false},
        {0},
    };
    struct section *section = answer_section(answer, "processes", columns);
    for (size_t i = 0; i < trends->processes->list.count; i++)
        if (section_has_room(section, limit))
            add_worker_trend(section, &trends->each[i], &trends->processes->list.items[i]);
}
