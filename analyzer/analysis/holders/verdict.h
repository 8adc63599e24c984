/* Tells from a series of sizes whether something leaks. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_VERDICT_H
#define ANALYZER_ANALYSIS_HOLDERS_VERDICT_H

#include "common/base.h"

/* From the most to the least alarming. */
enum verdict {
    VERDICT_STEADY,  /* it grows as fast at the end as over the whole series */
    VERDICT_JUMP,    /* all of its growth is in the last interval */
    VERDICT_WARM_UP, /* it still grows, but ever more slowly */
    VERDICT_PLATEAU, /* it grew, and then stopped */
    VERDICT_NOISE,   /* it goes up and down */
    VERDICT_SHRINKING,
};

struct growth {
    enum verdict verdict;
    int64_t bytes_per_hour; /* by least squares; 0 if no time passed */
    int64_t range;          /* the largest size less the smallest */
};

/* Takes at least three sizes, and their times in rising order. */
struct growth growth_judge(const double *times, const int64_t *sizes, size_t count);

#endif
