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
};

/* The biggest come first. */
enum total_order {
    TOTALS_BY_NAME,
    TOTALS_BY_COUNT,
    TOTALS_BY_SIZE,
    TOTALS_BY_RETAINED,
    TOTALS_BY_NATIVE,
};

typedef VEC(struct total_row) vec_total_rows;
/* The grouping is "type", which merges types of one name, "module" or "generation". A row's count
 * can be 0. */
vec_total_rows snapshot_totals(struct snapshot *snapshot, const char *grouping,
                               enum total_order order);
/* Only `name` and `count`: the objects of each type whose replay failed, the most first. */
vec_total_rows snapshot_replay_failures(struct snapshot *snapshot);

#endif
