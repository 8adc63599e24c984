/* What is said of several processes. */
#ifndef ANALYZER_WORDING_WORKERS_H
#define ANALYZER_WORDING_WORKERS_H

#include "analyzer/analysis/holders/trends.h"
#include "analyzer/analysis/holders/workers.h"
#include "analyzer/render/answer.h"

/* Their total, the section "rows" with each, and what to try next. */
void list_workers(struct answer *answer, const struct workers *workers, size_t limit);
/* The section "processes": how each one's memory in use has gone. */
void list_worker_trends(struct answer *answer, const struct tree_trends *trends, size_t limit);

#endif
