/* Counts and sizes, summed under keys of the caller's choice. A zeroed tally is ready. */
#ifndef ANALYZER_HEAP_TALLY_H
#define ANALYZER_HEAP_TALLY_H

#include "common/map.h"
#include "common/vec.h"

struct tally_row {
    uint64_t key;
    int64_t count;
    int64_t size;
    int64_t marked;   /* how many of them have a property that the caller cares about */
    uint32_t example; /* NONE until the caller sets it */
};

struct tally {
    VEC(struct tally_row) rows;
    struct map by_key;
    int64_t count; /* of all rows */
    int64_t size;
};

#define AUTO_TALLY CLEANUP(tally_free) struct tally

/* Adds one object. The row is good until the next call. */
struct tally_row *tally_add(struct tally *tally, uint64_t key, int64_t size);
/* Puts the biggest first. Nothing can be added afterwards. */
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

#endif
