/* What is said above and below a list of findings. */
#ifndef ANALYZER_WORDING_RANKINGS_H
#define ANALYZER_WORDING_RANKINGS_H

#include "analyzer/analysis/holders/ranking.h"
#include "analyzer/analysis/holders/trends.h"
#include "analyzer/render/answer.h"

/* Of a ranking by size, of which `limit` findings are listed. */
void say_before_suspects(struct answer *answer, const struct ranking *ranking, size_t limit);
void say_after_suspects(struct answer *answer, const struct ranking *ranking, size_t limit);
/* Of a ranking by growth. */
void say_before_growth(struct answer *answer, const struct ranking *ranking);
void say_after_growth(struct answer *answer, const struct ranking *ranking, size_t limit);
/* Of trends that could be found. */
void say_before_trends(struct answer *answer, const struct trends *trends,
                       const struct series *series);
void say_after_trends(struct answer *answer, const struct trends *trends);

const char *verdict_name(enum verdict verdict);
const char *total_verdict_name(const struct total_trend *total);

#endif
