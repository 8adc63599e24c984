/* The cycle collector: the objects on its lists, and its settings and counts. */
#ifndef DUMPER_CPYTHON_COLLECTOR_H
#define DUMPER_CPYTHON_COLLECTOR_H

#include "dumper/cpython/state.h"

#define COLLECTOR_GENERATIONS 3
/* What gc.freeze() has set aside counts as one more generation. */
#define COLLECTOR_FROZEN 3
#define TRACKED_GENERATION 3 /* a mask */

/* The lists of all interpreters. A free-threaded build has none. */
struct collector {
    vec_u64 tracked; /* the address of each object, plus its generation in the low bits */
    uint64_t count;  /* of those */
    uint64_t frozen;
    bool collecting;
    bool torn; /* a list of objects or of threads was being changed */
};

/* `image` is the one that `python` reads: lists can be followed only while nothing runs. */
void collector_read(struct collector *collector, const struct python *python,
                    const struct image *image, const struct runtime_state *state);
void collector_free(struct collector *collector);

/* False if objects may be missing from `tracked`. */
static inline bool collector_is_whole(const struct collector *collector)
{
    return !collector->torn && !collector->collecting;
}

/* What the module gc would tell. */
struct collector_figures {
    bool enabled;
    uint32_t garbage; /* the length of gc.garbage */
    int32_t thresholds[COLLECTOR_GENERATIONS];
    int32_t counts[COLLECTOR_GENERATIONS];
    int64_t collections[COLLECTOR_GENERATIONS];
};

struct collector_figures collector_read_figures(const struct python *python, uint64_t interpreter);

/* Where a generation's statistics are. From 3.15 there is a ring of them, and behind that a byte
 * with the index of the newest. */
struct collector_statistics {
    uint64_t address;
    int64_t ring_length; /* 0 without a ring */
};

struct collector_statistics collector_find_statistics(const struct python *python, uint64_t gc,
                                                      int generation);

#endif
