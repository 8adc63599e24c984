/* A snapshot's types, and its totals. The caller frees the lists. */
#ifndef SCHEMA_READ_TYPES_H
#define SCHEMA_READ_TYPES_H

#include "schema/read/snapshot.h"

/* Names are not unique. */
struct type_row {
    int64_t id;
    const char *name;
    int64_t count; /* of its instances */
    int64_t size;
    int64_t native;
};

typedef VEC(struct type_row) vec_type_rows;
vec_type_rows snapshot_types(struct snapshot *snapshot);

/* No byte is twice in a row's `retained`. */
struct total_row {
    const char *name;
    int64_t count;
    int64_t size;
    int64_t retained;
    int64_t native;
    int64_t native_retained; /* format 1 lacks it, and gives `native`, the least that it can be */
};

/* The biggest come first. SELECT_TOTALS has these numbers. */
enum total_order {
    TOTALS_BY_NAME = 0,
    TOTALS_BY_COUNT = 1,
    TOTALS_BY_SIZE = 2,
    TOTALS_BY_RETAINED = 3,
    TOTALS_BY_NATIVE = 4,
    TOTALS_BY_WEIGHT = 5, /* size and native bytes */
    TOTALS_BY_RETAINED_WEIGHT = 6,
};

typedef VEC(struct total_row) vec_total_rows;
/* The grouping is "type", which merges types of one name, "module" or "generation". A row's count
 * can be 0. */
vec_total_rows snapshot_totals(struct snapshot *snapshot, const char *grouping,
                               enum total_order order);
/* Only `name` and `count`: the objects of each type whose replay failed, the most first. */
vec_total_rows snapshot_replay_failures(struct snapshot *snapshot);

#endif
