/* The processes of data.h. The page nests them by their parents. */
#include "analyzer/wording/workers.h"
#include "analyzer/html/data.h"
#include "analyzer/wording/rankings.h"

static json_t *integer_if(bool known, int64_t value)
{
    return known ? json_integer(value) : json_null();
}

/* Only the subject's holders are on the page, so the others' names are plain text. */
static json_t *difference_of(const struct worker *worker, bool is_subject)
{
    AUTO_TEXT text = {0};
    AUTO_VEC vec_name_spans spans = {0};
    worker_phrase_difference(&text, is_subject ? &spans : NULL, worker);
    return page_phrase(&text, &spans);
}

static json_t *leak_of(const struct trends *trends, bool is_subject)
{
    const struct trend *leak = trends_leak(trends);
    if (leak == NULL)
        return json_null();
    const char *name = outline_make(&trends->findings, leak->finding).name;
    return is_subject ? page_name(name, leak->finding->head) : page_text(name);
}

static json_t *trend_of(const struct trends *trends, bool is_subject)
{
    if (trends->count < TRENDS_LEAST_SNAPSHOTS)
        return json_null();
    const struct total_trend *used = &trends->used;
    return json_pack("{sI sI so ss so}", "used", (json_int_t)used->last, "growth",
                     (json_int_t)(used->last - used->first), "rate", page_rate(&used->growth),
                     "verdict", total_verdict_name(used), "leak", leak_of(trends, is_subject));
}

static json_t *worker_of(const struct worker *worker, json_t *trend, bool is_subject)
{
    const struct facts *facts = &worker->snapshot->facts;
    return json_pack("{sI so so so so so sb so so}", "pid", (json_int_t)facts->pid, "parent",
                     integer_if(facts->known.parent_pid, facts->parent_pid), "file",
                     page_text(string_after_last(worker->snapshot->path, '/')), "rss",
                     integer_if(facts->known.rss, facts->rss), "pss",
                     integer_if(facts->known.pss, facts->pss), "private",
                     integer_if(facts->known.private, facts->private), "ended", worker->has_ended,
                     "difference", difference_of(worker, is_subject), "trend", trend);
}

json_t *page_workers(const struct workers *workers, const struct tree_trends *trends, size_t limit)
{
    AUTO_SURROUNDINGS around = {0};
    say_before_workers(&around.before, workers);
    say_after_workers(&around.after, workers);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, workers->list.count); i++)
        json_array_append_new(
            rows, worker_of(&workers->list.items[i], trend_of(&trends->each[i], i == 0), i == 0));
    return page_list(rows, workers->list.count, &around, limit);
}
