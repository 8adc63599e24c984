/* The findings and trends of data.h. */
#include "analyzer/wording/findings.h"
#include "analyzer/html/data.h"
#include "analyzer/wording/ledger.h"
#include "analyzer/wording/mentions.h"
#include "analyzer/wording/rankings.h"
#include "analyzer/wording/series.h"

static json_t *worded(const struct outline *outline,
                      void (*append)(struct text *, const struct outline *))
{
    AUTO_TEXT text = {0};
    append(&text, outline);
    return page_text(text_string(&text));
}

static json_t *phrased(const struct outline *outline,
                       void (*phrase)(struct text *, vec_name_spans *, const struct outline *))
{
    AUTO_TEXT text = {0};
    AUTO_VEC vec_name_spans spans = {0};
    phrase(&text, &spans, outline);
    return page_phrase(&text, &spans);
}

static json_t *part_of(const struct outline *outline, const struct part_outline *part)
{
    AUTO_TEXT what = {0};
    AUTO_VEC vec_name_spans spans = {0};
    part_phrase_what(&what, &spans, outline, part);
    json_t *name = part->is_rest ? page_text(part_name(part))
                                 : page_name(part_name(part), part_holder(outline, part));
    return json_pack("{sI so so}", "bytes", (json_int_t)part->weight, "name", name, "what",
                     page_phrase(&what, &spans));
}

static json_t *finding_of(const struct findings *findings, const struct finding *finding)
{
    struct outline outline = outline_make(findings, finding);
    json_t *parts = json_array();
    for (size_t i = 0; i < finding_listed_parts(&outline); i++)
        json_array_append_new(parts, part_of(&outline, &outline.parts[i]));
    return json_pack(
        "{so so sI sI so so so so so so so so so}", "holder",
        page_name(outline.name, finding->head), "what", worded(&outline, finding_append_what),
        "bytes", (json_int_t)finding->change.size, "native", (json_int_t)finding->change.native,
        "native_note", worded(&outline, finding_append_native), "library",
        page_text(outline.library), "in_step", phrased(&outline, finding_phrase_in_step), "owners",
        phrased(&outline, finding_phrase_owners), "parts", parts, "grows",
        worded(&outline, finding_append_growth), "allocation",
        worded(&outline, finding_append_allocation), "mentions",
        worded(&outline, finding_append_mentions), "code", page_code(&outline));
}

static json_t *findings_of(const struct ranking *ranking, const struct surroundings *around,
                           size_t limit)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, ranking->notable.count); i++)
        json_array_append_new(rows, finding_of(&ranking->findings, ranking->notable.items[i]));
    return page_list(rows, ranking->notable.count, around, limit);
}

json_t *page_suspects(const struct ranking *ranking, size_t limit)
{
    AUTO_SURROUNDINGS around = {0};
    say_before_suspects(&around.before, ranking, limit);
    say_after_suspects(&around.after, ranking, limit);
    return findings_of(ranking, &around, limit);
}

json_t *page_growth(const struct ranking *ranking, struct snapshot *base, size_t limit)
{
    AUTO_SURROUNDINGS around = {0};
    say_change(&around.before, base, ranking->tree.last);
    say_before_growth(&around.before, ranking);
    say_after_growth(&around.after, ranking, limit);
    AUTO_TEXT where = {0};
    append_used_growth(&where, base, ranking->tree.last);
    json_t *list = findings_of(ranking, &around, limit);
    json_object_set_new(list, "where", page_text(text_string(&where)));
    return list;
}

json_t *page_rate(const struct growth *growth)
{
    return growth->verdict != VERDICT_NOISE ? json_integer(growth->bytes_per_hour) : json_null();
}

static json_t *trend_of(const struct trends *trends, const struct trend *trend)
{
    json_t *sizes = json_array();
    for (size_t i = 0; i < trends->count; i++)
        json_array_append_new(sizes, json_integer(trend->sizes[i]));
    json_t *row = finding_of(&trends->findings, trend->finding);
    json_object_set_new(row, "verdict", json_string(verdict_name(trend->growth.verdict)));
    json_object_set_new(row, "rate", page_rate(&trend->growth));
    json_object_set_new(row, "sizes", sizes);
    return row;
}

json_t *page_trends(const struct trends *trends, const struct series *series, size_t limit)
{
    AUTO_SURROUNDINGS around = {0};
    say_before_trends(&around.before, trends, series);
    say_after_trends(&around.after, trends);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(limit, trends->list.count); i++)
        json_array_append_new(rows, trend_of(trends, &trends->list.items[i]));
    return page_list(rows, trends->list.count, &around, limit);
}
