/* Where C memory grows that no object is known to hold, the cause is often a container of handles
 * to it: ints from ctypes, or objects whose pointers could not be followed. Such a container grows
 * in step with the memory. That is a place to look, and no proof. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_IN_STEP_H
#define ANALYZER_ANALYSIS_HOLDERS_IN_STEP_H

#include "analyzer/analysis/holders/tree.h"

enum {
    MOST_IN_STEP = 4
};

/* Fills the tree's `growers`. */
void growers_find(struct holder_tree *tree);
/* Gives the growers that went up when this holder's native bytes did, the likeliest first, and
 * returns how many. */
size_t growers_in_step(const struct holder_tree *tree, uint32_t holder,
                       const struct grower *chosen[MOST_IN_STEP]);

#endif
