/* Keeping a cost to a share of the time, while letting it come in bursts. */
#ifndef COMMON_ALLOWANCE_H
#define COMMON_ALLOWANCE_H

#include "common/base.h"

struct allowance {
    double share;
    double burst; /* the most seconds that can be saved up */
    /* When all that has been spent is earned again; 0 at first. */
    double repaid_at;
};

static inline void allowance_spend(struct allowance *allowance, double now, double seconds)
{
    allowance->repaid_at = MAX(allowance->repaid_at, now) + seconds / allowance->share;
}

/* The time from which there is something to spend. */
static inline double allowance_next(const struct allowance *allowance)
{
    return allowance->repaid_at - allowance->burst / allowance->share;
}

/* What there is to spend now. It is negative while there are debts. */
static inline double allowance_left(const struct allowance *allowance, double now)
{
    return MIN((now - allowance_next(allowance)) * allowance->share, allowance->burst);
}

/* With less than a quarter of a burst saved, what is started would be stopped again at once. */
static inline bool allowance_is_worth_starting(const struct allowance *allowance, double now)
{
    return allowance_left(allowance, now) >= allowance->burst / 4;
}

/* Forgets as much of what was spent as would put allowance_next after `latest`. */
static inline void allowance_forgive(struct allowance *allowance, double latest)
{
    allowance->repaid_at = MIN(allowance->repaid_at, latest + allowance->burst / allowance->share);
}

#endif
