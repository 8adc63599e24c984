/* The parts of the page's JSON value. Each is made from the structs of the analysis, with its
 * sentences already worded: the scripts lay text out, and never read it. */
#ifndef ANALYZER_HTML_DATA_H
#define ANALYZER_HTML_DATA_H

#include "analyzer/analysis/holders/ranking.h"
#include "analyzer/analysis/holders/trends.h"
#include "analyzer/render/answer.h"

/* Escaped, and with the middle left out if it is very long. */
json_t *page_text(const char *string);
/* A list of the same, one for each line. */
json_t *page_lines(const struct text *text);
/* Sentences and plain tables: a list of sections, each with at most `limit` rows. */
json_t *page_sections(const struct answer *answer, size_t limit);

/* Each of these is {"before": sections, "rows": [...], "cut": boolean, "after": sections}, with at
 * most `limit` rows. Growth also has "where": in which categories memory in use grew, if it did. */
json_t *page_suspects(const struct ranking *ranking, size_t limit);
json_t *page_growth(const struct ranking *ranking, struct snapshot *base, size_t limit);
json_t *page_trends(const struct trends *trends, const struct series *series, size_t limit);
json_t *page_threads(struct snapshot *snapshot, size_t limit);

/* The `limit` holders that retain most, each after its parent. */
json_t *page_holders(const struct holder_tree *tree, size_t limit);
/* The `limit` types that matter most, each with its biggest holders. `base` may be NULL. */
json_t *page_types(const struct holder_tree *tree, struct snapshot *base, size_t limit);

#endif
