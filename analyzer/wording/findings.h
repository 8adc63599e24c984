/* A finding in words, the same for text and for the page. In a tree of several snapshots, counts
 * and sizes are changes. */
#ifndef ANALYZER_WORDING_FINDINGS_H
#define ANALYZER_WORDING_FINDINGS_H

#include "analyzer/analysis/holders/outline.h"
#include "analyzer/render/answer.h"
#include "analyzer/wording/names.h"
#include "common/format.h"

struct formatted format_weight(const struct holder_tree *tree, int64_t bytes);

/* Appends "(list, 400 entries, app.py:3)". */
void finding_append_what(struct text *text, const struct outline *outline);
/* These append nothing where there is nothing to say: how much of it is native, who shares it, what
 * grew in step with it, where it grows, and where it was allocated. */
void finding_append_native(struct text *text, const struct outline *outline);
void finding_append_in_step(struct text *text, const struct outline *outline);
void finding_append_owners(struct text *text, const struct outline *outline);
void finding_append_growth(struct text *text, const struct outline *outline);
void finding_append_allocation(struct text *text, const struct outline *outline);
/* How many of its parts to list: none if it is its only part. */
size_t finding_listed_parts(const struct outline *outline);
const char *part_name(const struct part_outline *part);
/* Appends "400 str  (parse, app.py:11)". */
void part_append_what(struct text *text, const struct outline *outline,
                      const struct part_outline *part);

/* The same words as those of the functions above, with where they name holders. */
void finding_phrase_in_step(struct text *text, vec_name_spans *spans,
                            const struct outline *outline);
void finding_phrase_owners(struct text *text, vec_name_spans *spans, const struct outline *outline);
void part_phrase_what(struct text *text, vec_name_spans *spans, const struct outline *outline,
                      const struct part_outline *part);

static inline uint32_t part_holder(const struct outline *outline, const struct part_outline *part)
{
    return (uint32_t)(part->holder - outline->tree->holders.items);
}

/* Says what to try next about it. */
void say_next_step(struct answer *answer, const struct findings *findings,
                   const struct finding *finding);
/* Says how to see which line adds to it, if a watch has seen that or could. */
void say_step_to_writer(struct answer *answer, const struct findings *findings,
                        const struct finding *finding);

#endif
