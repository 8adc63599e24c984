/* What is said of snapshots that are compared with each other. */
#ifndef ANALYZER_WORDING_SERIES_H
#define ANALYZER_WORDING_SERIES_H

#include "analyzer/analysis/process/series.h"
#include "analyzer/render/answer.h"

/* And if it was not taken at a clean moment. */
void warn_if_partial(struct answer *answer, const struct snapshot *snapshot);
/* Warns if the two are of different processes, not equally complete, of formats that count native
 * bytes differently, or in reverse order. */
void warn_of_pair(struct answer *answer, const struct snapshot *before,
                  const struct snapshot *after);
/* The same for each step of a series, and if snapshots were left out of it. */
void warn_of_series(struct answer *answer, const struct series *series);
/* Says how the totals changed, and where that is outside objects. */
void say_change(struct answer *answer, struct snapshot *before, struct snapshot *after);

#endif
