/* Counts and sizes, summed under keys of the caller's choice. A zeroed counter is ready. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_COUNTER_H
#define ANALYZER_ANALYSIS_OBJECTS_COUNTER_H

#include "common/map.h"
#include "common/vec.h"

struct counter_row {
    uint64_t key;
    int64_t count;
    int64_t size;
    int64_t native;
    int64_t marked;   /* how many of them have a property that the caller cares about */
    uint32_t example; /* NONE until the caller sets it */
};

struct counter {
    VEC(struct counter_row) rows;
    struct map by_key;
    int64_t count; /* of all rows */
    int64_t size;
    int64_t native;
};

#define AUTO_COUNTER CLEANUP(counter_free) struct counter

/* Adds one object. The row is good until the next call. */
struct counter_row *counter_add(struct counter *counter, uint64_t key, int64_t size);
/* Adds `count` objects, with so many bytes in all. */
struct counter_row *counter_add_many(struct counter *counter, uint64_t key, int64_t count,
                                     int64_t size);
/* Adds only native bytes. */
struct counter_row *counter_add_native(struct counter *counter, uint64_t key, int64_t native);
/* Puts the biggest first, by size and native bytes. Nothing can be added afterwards. */
void counter_sort(struct counter *counter);
void counter_free(struct counter *counter);

#endif
