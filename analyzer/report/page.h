/* The page that `pyheapq report` writes. It is page.html, with the style sheet, the scripts and one
 * JSON value put into it. The scripts make the page from that value, whose parts are built here. */
#ifndef ANALYZER_REPORT_PAGE_H
#define ANALYZER_REPORT_PAGE_H

#include "analyzer/command.h"
#include "analyzer/holders/tree.h"

/* The last snapshot is the subject. If there are others, the first is its base. The page shows the
 * report's warnings, and may add to them. */
void page_write(struct request *request, struct report *report, FILE *out);

/* A command's answer as readers see it: a list of sections, each with at most `limit` rows. */
json_t *page_answer(const struct report *answer, size_t limit);
/* The `limit` holders that retain most, each after its parent. */
json_t *page_holders(const struct holder_tree *tree, size_t limit);
/* The `limit` types that matter most, each with its biggest holders. `base` may be NULL. */
json_t *page_types(const struct holder_tree *tree, struct snapshot *base, size_t limit);
/* Escaped, and with the middle left out if it is very long. */
json_t *page_text(const char *string);
/* A list of the same, one for each line. */
json_t *page_lines(const struct text *text);

#endif
