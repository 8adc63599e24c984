/* How many objects of each type came and went between two snapshots. An object counts as the same
 * if its address and its type are, so the counts are lower bounds. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_CHURN_H
#define ANALYZER_ANALYSIS_OBJECTS_CHURN_H

#include "analyzer/analysis/objects/types.h"

enum {
    CHURN_GENERATIONS = 3
};

struct churn {
    const char *type;
    int64_t new_count;
    int64_t freed_count;
    int64_t new_size;
    int64_t freed_size;
    int64_t count;                            /* in the later snapshot */
    int64_t in_generation[CHURN_GENERATIONS]; /* likewise */
};

typedef VEC(struct churn) vec_churn;

/* The types that have any, those with most first. The caller frees the list, and then `names`,
 * which starts empty and has its strings. */
vec_churn churn_count(struct snapshot *earlier, struct snapshot *later, struct intern_table *names);

#endif
