/* A snapshot's ledger of resident bytes, and the details of its categories. The caller frees the
 * lists, of which those of details have the biggest first. */
#ifndef SCHEMA_READ_LEDGER_H
#define SCHEMA_READ_LEDGER_H

#include "schema/category.h"
#include "schema/read/snapshot.h"

struct ledger_row {
    enum category category;
    int64_t bytes;
    int64_t swap;
    int64_t shared;
};

typedef VEC(struct ledger_row) vec_ledger_rows;
vec_ledger_rows snapshot_ledger(struct snapshot *snapshot);

/* A file or other mapping. One without a name has its address. */
struct mapping_row {
    enum category category;
    const char *name;
    int64_t bytes;
};

typedef VEC(struct mapping_row) vec_mapping_rows;
vec_mapping_rows snapshot_mappings(struct snapshot *snapshot);

/* The pools of one size of block. `used` and `capacity` count blocks. */
struct size_class_row {
    int64_t block_size;
    int64_t pools;
    int64_t used;
    int64_t capacity;
};

typedef VEC(struct size_class_row) vec_size_class_rows;
/* By their free bytes. */
vec_size_class_rows snapshot_size_classes(struct snapshot *snapshot);

/* malloc's blocks that are no object's, from `least_size` up to twice that. */
struct native_block_row {
    int64_t least_size;
    int64_t count;
    int64_t bytes;
};

typedef VEC(struct native_block_row) vec_native_block_rows;
vec_native_block_rows snapshot_native_blocks(struct snapshot *snapshot);

#endif
