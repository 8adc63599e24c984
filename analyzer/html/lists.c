/* The findings, trends and threads of data.h. */
#include "analyzer/html/data.h"
#include "analyzer/wording/findings.h"
#include "analyzer/wording/ledger.h"
#include "analyzer/wording/mentions.h"
#include "analyzer/wording/rankings.h"
#include "analyzer/wording/series.h"
#include "analyzer/wording/threads.h"

/* Of one thread. */
enum {
    MOST_LINES = 80
};

/* The sentences that go round a list. */
struct surroundings {
    struct answer before;
    struct answer after;
};

/* Takes over `rows` and `around`. `count` is how many rows there could have been. */
static json_t *list_of(json_t *rows, size_t count, struct surroundings *around, size_t limit)
{
    json_t *list = json_pack("{so sb so so}", "before", page_sections(&around->before, limit),
                             "cut", count > json_array_size(rows), "rows", rows, "after",
                             page_sections(&around->after, limit));
    answer_free(&around->before);
    answer_free(&around->after);
    return list;
}

static json_t *worded(const struct outline *outline,
                      void (*append)(struct text *, const struct outline *))
{
    AUTO_TEXT text = {0};
    append(&text, outline);
    return page_text(text_string(&text));
}

static json_t *parts_of(const struct outline *outline)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < finding_listed_parts(outline); i++) {
        const struct part_outline *part = &outline->parts[i];
        AUTO_TEXT what = {0};
        part_append_what(&what, outline, part);
        json_array_append_new(parts, json_pack("{sI so so}", "bytes", (json_int_t)part->weight,
                                               "name", page_text(part_name(part)), "what",
                                               page_text(text_string(&what))));
    }
    return parts;
}

static json_t *finding_of(const struct findings *findings, const struct finding *finding)
{
    struct outline outline = outline_make(findings, finding);
    return json_pack("{so so sI sI so so so so so so so}", "holder", page_text(outline.name),
                     "what", worded(&outline, finding_append_what), "bytes",
                     (json_int_t)finding->change.size, "native", (json_int_t)finding->change.native,
                     "native_note", worded(&outline, finding_append_native), "in_step",
                     worded(&outline, finding_append_in_step), "owners",
                     worded(&outline, finding_append_owners), "parts", parts_of(&outline), "grows",
                     worded(&outline, finding_append_growth), "allocation",
                     worded(&outline, finding_append_allocation), "mentions",
                     worded(&outline, finding_append_mentions));
}

static json_t *findings_of(const struct ranking *ranking, struct surroundings *around, size_t limit)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, ranking->notable.count); i++)
        json_array_append_new(rows, finding_of(&ranking->findings, ranking->notable.items[i]));
    return list_of(rows, ranking->notable.count, around, limit);
}

json_t *page_suspects(const struct ranking *ranking, size_t limit)
{
    struct surroundings around = {0};
    say_before_suspects(&around.before, ranking, limit);
    say_after_suspects(&around.after, ranking, limit);
    return findings_of(ranking, &around, limit);
}

json_t *page_growth(const struct ranking *ranking, struct snapshot *base, size_t limit)
{
    struct surroundings around = {0};
    say_change(&around.before, base, ranking->tree.last);
    say_before_growth(&around.before, ranking);
    say_after_growth(&around.after, ranking, limit);
    AUTO_TEXT where = {0};
    append_used_growth(&where, base, ranking->tree.last);
    json_t *list = findings_of(ranking, &around, limit);
    json_object_set_new(list, "where", page_text(text_string(&where)));
    return list;
}

static json_t *trend_of(const struct trends *trends, const struct trend *trend)
{
    json_t *sizes = json_array();
    for (size_t i = 0; i < trends->count; i++)
        json_array_append_new(sizes, json_integer(trend->sizes[i]));
    struct outline outline = outline_make(&trends->findings, trend->finding);
    return json_pack("{so so so so ss sI sI so so so}", "holder", page_text(outline.name),
                     "native_note", worded(&outline, finding_append_native), "in_step",
                     worded(&outline, finding_append_in_step), "what",
                     worded(&outline, finding_append_what), "verdict",
                     verdict_name(trend->growth.verdict), "rate",
                     (json_int_t)trend->growth.bytes_per_hour, "growth",
                     (json_int_t)measure_weight(&trend->finding->change), "sizes", sizes, "grows",
                     worded(&outline, finding_append_growth), "mentions",
                     worded(&outline, finding_append_mentions));
}

json_t *page_trends(const struct trends *trends, const struct series *series, size_t limit)
{
    struct surroundings around = {0};
    say_before_trends(&around.before, trends, series);
    say_after_trends(&around.after, trends);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, trends->list.count); i++)
        json_array_append_new(rows, trend_of(trends, &trends->list.items[i]));
    return list_of(rows, trends->list.count, &around, limit);
}

static json_t *thread_of(struct pathfinder *finder, const struct thread_stack *stack)
{
    AUTO_TEXT heading = {0};
    thread_append_heading(&heading, stack);
    AUTO_STACK_LINES all = stack_lines_make(finder, stack);
    json_t *lines = json_array();
    for (size_t i = 0; i < MIN(all.count, MOST_LINES); i++) {
        const struct stack_local *local = all.items[i].local;
        json_array_append_new(
            lines,
            json_pack("{so so}", "text", page_text(text_string(&all.items[i].text)), "retained",
                      local != NULL ? json_integer(object_weight(&local->object)) : json_null()));
    }
    return json_pack("{so so sb}", "heading", page_text(text_string(&heading)), "lines", lines,
                     "cut", all.count > MOST_LINES);
}

json_t *page_threads(struct snapshot *snapshot, size_t limit)
{
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    AUTO_THREAD_STACKS stacks = thread_stacks_load(snapshot, limit);
    struct surroundings around = {0};
    say_after_threads(&around.after, snapshot, &stacks, limit);
    json_t *rows = json_array();
    vec_each (stack, &stacks.list)
        json_array_append_new(rows, thread_of(&finder, stack));
    return list_of(rows, stacks.list.count + stacks.omitted, &around, limit);
}
