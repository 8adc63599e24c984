/* --when-rss: which of its levels a process has passed. Each is for one copy of each process. It is
 * only arithmetic on readings. */
#ifndef DUMPER_SCHEDULE_THRESHOLDS_H
#define DUMPER_SCHEDULE_THRESHOLDS_H

#include "common/format.h"
#include "dumper/process/limits.h"

#define MOST_THRESHOLDS 16

/* A size of the process's RSS, or a share of its limit. */
struct threshold {
    uint64_t bytes;
    double share;          /* 0 for a size */
    struct formatted name; /* as 2.0 GiB, or 80% */
};

/* A set of them is a mask, with a bit for each place in the list. */
struct thresholds {
    struct threshold list[MOST_THRESHOLDS];
    unsigned count;
    unsigned shares; /* the set of those */
};

/* Adds those of a list such as "2G,80%". Returns false for anything else, or for too many. */
bool thresholds_parse(struct thresholds *thresholds, const char *text);

struct gauge {
    uint64_t rss;
    struct fullness fullness;
    /* What a copy needs of the limit. No share is taken to be nearer to it than this. */
    uint64_t reserve;
};

struct passage {
    unsigned passed;                 /* the set of those that are reached */
    const struct threshold *highest; /* of the awaited among them, or NULL */
    uint64_t distance;               /* to the nearest of the other awaited ones, or UINT64_MAX */
};

struct passage thresholds_compare(const struct thresholds *thresholds, unsigned awaited,
                                  struct gauge gauge);

static inline unsigned thresholds_all(const struct thresholds *thresholds)
{
    return (1U << thresholds->count) - 1;
}

#endif
