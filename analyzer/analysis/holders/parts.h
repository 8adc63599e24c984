/* Where in a finding its bytes are. A part is the deepest place that has a tenth of them, with the
 * small places below it. The head is a part only by its own bytes, so that "itself" means that.
 * All other places are the rest, which is told by its heaviest type. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_PARTS_H
#define ANALYZER_ANALYSIS_HOLDERS_PARTS_H

#include "analyzer/analysis/holders/findings.h"

/* The findings must still be in the order of their numbers. */
void parts_choose(struct findings *findings, const struct places *places,
                  const struct division *division);

#endif
