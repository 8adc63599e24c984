/* The parts of the page's JSON value. Each is made from the structs of the analysis, with its
 * sentences already worded: the scripts lay text out, and take no meaning from it.
 *
 * A holder's id is its index in a tree, which is the same in all trees that end with the page's
 * snapshot. A list is {"before": sections, "rows": [...], "cut": boolean, "after": sections}. */
#ifndef ANALYZER_HTML_DATA_H
#define ANALYZER_HTML_DATA_H

#include "analyzer/analysis/holders/outline.h"
#include "analyzer/analysis/holders/ranking.h"
#include "analyzer/analysis/holders/trends.h"
#include "analyzer/analysis/holders/workers.h"
#include "analyzer/render/answer.h"
#include "analyzer/wording/names.h"

/* Escaped, and with the middle left out if it is very long. */
json_t *page_text(const char *string);
/* A list of the same, one for each line. */
json_t *page_lines(const struct text *text);
/* {"name", "id"}, which the page makes a link of. The id is null for NONE. */
json_t *page_name(const char *name, uint32_t holder);
/* The text in pieces: strings, and a page_name for each span. */
json_t *page_phrase(const struct text *text, const vec_name_spans *spans);
/* Sentences and plain tables: a list of sections, each with at most `limit` rows. */
json_t *page_sections(const struct answer *answer, size_t limit);

/* The sentences that go round a list. */
struct surroundings {
    struct answer before;
    struct answer after;
};

#define AUTO_SURROUNDINGS CLEANUP(surroundings_free) struct surroundings
void surroundings_free(struct surroundings *around);
/* Takes over `rows`. `count` is how many there could have been. */
json_t *page_list(json_t *rows, size_t count, const struct surroundings *around, size_t limit);

/* Lists of at most `limit` rows. Growth also has "where": in which categories memory in use grew,
 * if it did. Threads also have "groups": the holder of each row in the section of that key. */
json_t *page_suspects(const struct ranking *ranking, size_t limit);
json_t *page_growth(const struct ranking *ranking, struct snapshot *base, size_t limit);
json_t *page_trends(const struct trends *trends, const struct series *series, size_t limit);
json_t *page_threads(struct snapshot *snapshot, size_t limit);
/* The first worker is the page's subject. */
json_t *page_workers(const struct workers *workers, const struct tree_trends *trends, size_t limit);
/* The same, or null where the snapshot has nothing of the kind. */
json_t *page_libraries(const struct holder_tree *tree, size_t limit);
json_t *page_sites(struct snapshot *snapshot, size_t limit);
json_t *page_writers(const struct holder_tree *tree, size_t limit);

/* A finding's lines of code in full: those that name it, and its stacks. */
json_t *page_code(const struct outline *outline);
/* Bytes an hour, or null if the sizes only go up and down, so that their slope is chance. */
json_t *page_rate(const struct growth *growth);

/* The `limit` holders that retain most, each after its parent. */
json_t *page_holders(const struct holder_tree *tree, size_t limit);
/* The `limit` types that matter most, each with the holders that lead in any column. `base` may be
 * NULL. */
json_t *page_types(const struct holder_tree *tree, struct snapshot *base, size_t limit);

#endif
