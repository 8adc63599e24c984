/* The second step towards findings: at which places they start. One starts at every head, and two
 * rules adjust that:
 *
 * - A named collection that has two thirds of a head's bytes, such as a pool's queue, is a finding
 *   in its place. Without such a majority the head is the cause, as with a mock's many lists.
 * - A head with too little data to be told is loose, as most definitions are. Where loose bytes add
 * up to a tenth of all, the nearest head above takes them: a class, a module, or sys.modules. Loose
 *   definitions that nothing takes are the overhead. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_DIVISION_H
#define ANALYZER_ANALYSIS_HOLDERS_DIVISION_H

#include "analyzer/analysis/holders/places.h"

/* A tenth of all bytes never goes untold. */
#define LOOSE_SHARE 10
/* Every process has some megabytes of definitions, which explain nothing unless they grow. */
#define USUAL_LOOSE (8 * (int64_t)MIB)

/* How much a finding must weigh to be told. */
struct threshold {
    int64_t bytes;
    bool grows; /* to a hundredth of all bytes, if that is more */
};

struct division {
    uint32_t *start; /* by place: the place where its finding starts, or NONE for overhead */
    int64_t *weight; /* by place: the weight of those that start there */
    int64_t all;     /* the sum of what heads and definitions have gained */
    int64_t least;   /* the threshold, worked out */
};

#define AUTO_DIVISION CLEANUP(division_free) struct division

struct division division_make(const struct holder_tree *tree, const struct places *places,
                              struct threshold threshold);
void division_free(struct division *division);

#endif
