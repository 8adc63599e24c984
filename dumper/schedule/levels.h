/* --when-rss: which of its levels a process has passed. Each is for one copy of each process. It is
 * only arithmetic on readings. */
#ifndef DUMPER_SCHEDULE_LEVELS_H
#define DUMPER_SCHEDULE_LEVELS_H

#include "common/format.h"
#include "dumper/process/limits.h"

#define MOST_LEVELS 16

/* A size of the process's RSS, or a share of its limit. */
struct level {
    uint64_t bytes;
    double share;          /* 0 for a size */
    struct formatted name; /* as 2.0 GiB, or 80% */
};

/* A set of them is a mask, with a bit for each place in the list. */
struct levels {
    struct level list[MOST_LEVELS];
    unsigned count;
    unsigned shares; /* the set of those */
};

/* Adds those of a list such as "2G,80%". Returns false for anything else, or for too many. */
bool levels_parse(struct levels *levels, const char *text);

struct gauge {
    uint64_t rss;
    struct fullness fullness;
    /* What a copy needs of the limit. No share is taken to be nearer to it than this. */
    uint64_t reserve;
};

struct passage {
    unsigned passed;             /* the set of those that are reached */
    const struct level *highest; /* of the awaited among them, or NULL */
    uint64_t distance;           /* to the nearest of the other awaited ones, or UINT64_MAX */
};

struct passage levels_compare(const struct levels *levels, unsigned awaited, struct gauge gauge);

static inline unsigned levels_all(const struct levels *levels)
{
    return (1U << levels->count) - 1;
}

#endif
