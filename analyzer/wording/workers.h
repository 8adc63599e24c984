/* What is said of several processes. */
#ifndef ANALYZER_WORDING_WORKERS_H
#define ANALYZER_WORDING_WORKERS_H

#include "analyzer/analysis/holders/trends.h"
#include "analyzer/analysis/holders/workers.h"
#include "analyzer/render/answer.h"
#include "analyzer/wording/names.h"

/* Their total, and what to try next. */
void say_before_workers(struct answer *answer, const struct workers *workers);
void say_after_workers(struct answer *answer, const struct workers *workers);
/* Appends what it has beyond its siblings, if that is much: "+8.0 MiB in app.ROWS". */
void worker_phrase_difference(struct text *text, vec_name_spans *spans,
                              const struct worker *worker);
/* The section "rows" with each, and what is said around it. */
void list_workers(struct answer *answer, const struct workers *workers, size_t limit);
/* The section "processes": how each one's memory in use has gone. */
void list_worker_trends(struct answer *answer, const struct tree_trends *trends, size_t limit);

#endif
