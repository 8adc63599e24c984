/* The page that `pyheapq report` writes. It is page.html, with the style sheet, the scripts and one
 * JSON value put into it. The scripts make the page from that value. */
#ifndef ANALYZER_HTML_PAGE_H
#define ANALYZER_HTML_PAGE_H

#include "analyzer/analysis/process/series.h"
#include <stdio.h>

/* The first process's last snapshot is the subject. If it has others, the first is its base.
 * `limit` is on the findings, and `warnings` are lines to show, which it may add to. */
void page_write(const struct series_list *processes, size_t limit, struct text *warnings,
                FILE *out);

#endif
