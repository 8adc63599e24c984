/* A snapshot's objects: one in full, or many in outline. */
#ifndef SCHEMA_READ_OBJECTS_H
#define SCHEMA_READ_OBJECTS_H

#include "schema/read/snapshot.h"

/* A name with its place in the source, or an array's dtype and shape. */
struct detail_row {
    const char *name;
    const char *file;
    int64_t line;
};

#define NO_DETAIL ((struct detail_row){"", "", 0})

struct object_row {
    uint32_t id;
    uint64_t address;
    const char *type;
    int64_t size;
    int64_t retained;
    int64_t native; /* with that of the objects that it dominates */
    int64_t refcount;
    int64_t length; /* negative if it has none */
    uint32_t holder;
    unsigned flags;     /* enum object_flag */
    uint32_t dominator; /* or NONE */
    uint32_t parent;    /* the previous object on its best path, or NONE */
    struct detail_row detail;
};

/* What objects are ranked by. */
static inline int64_t object_weight(const struct object_row *object)
{
    return object->retained + object->native;
}

/* If there is no such object the snapshot is damaged, and the row is empty. */
struct object_row snapshot_object(struct snapshot *snapshot, uint32_t id);
/* Returns NULL if its value is not stored. */
const char *snapshot_value(struct snapshot *snapshot, uint32_t id);
/* Returns the object at this address, or NONE. */
uint32_t snapshot_object_at(struct snapshot *snapshot, uint64_t address);
/* The first object at this address or above, or else the number of objects. */
uint32_t snapshot_object_from(struct snapshot *snapshot, uint64_t address);

/* The generation, or -1 if the collector doesn't track it. */
static inline int object_generation(unsigned flags)
{
    return (int)(flags & OBJECT_GENERATION) - 1;
}

/* Scans can be of millions, so each fills only `id` and the members that it names. */
struct object_outline {
    uint32_t id;
    uint32_t holder;
    uint32_t dominator; /* or NONE */
    unsigned flags;
    int64_t type; /* a type_row's id */
    int64_t size;
    int64_t retained;
    int64_t native; /* its own */
    int64_t weight; /* as object_weight has it */
    /* NULL where there is none, and good until the next row. */
    const char *value;
    const char *detail;
};

struct object_cursor {
    struct query query;
    const char *members;
};

bool objects_next(struct object_cursor *cursor, struct object_outline *object);

/* All, in the order of their ids and so of their addresses: type, size, native, value, detail. */
struct object_cursor snapshot_objects_described(struct snapshot *snapshot);
/* Those whose flags, under the mask, are these; in order: type, size, flags. */
struct object_cursor snapshot_objects_flagged(struct snapshot *snapshot, unsigned mask,
                                              unsigned flags);
/* Those that are garbage or, with their own native bytes, bigger than this, in order: size, native,
 * flags, dominator. */
struct object_cursor snapshot_garbage_or_larger(struct snapshot *snapshot, int64_t size);
/* The garbage at which paths start. */
struct object_cursor snapshot_garbage_starts(struct snapshot *snapshot);
/* One object: type, size, retained, native. */
struct object_cursor snapshot_object_alone(struct snapshot *snapshot, uint32_t id);
/* Those that an object dominates directly: the same. */
struct object_cursor snapshot_dominated(struct snapshot *snapshot, uint32_t dominator);
/* Those that retain any native bytes, in order: type, native, weight, dominator. */
struct object_cursor snapshot_objects_with_native(struct snapshot *snapshot);
/* Those that an object dominates directly, or for NONE that none does, by `retained` alone:
 * retained. */
struct object_cursor snapshot_dominated_by_size(struct snapshot *snapshot, uint32_t dominator);
/* The instances of some type_rows: size, holder. */
struct object_cursor snapshot_instances(struct snapshot *snapshot, const vec_u64 *types);
/* Only the `most` that weigh most, in that order. */
struct object_cursor snapshot_largest_instances(struct snapshot *snapshot, const vec_u64 *types,
                                                size_t most);
/* The objects that are in some holders themselves. */
struct object_cursor snapshot_objects_held(struct snapshot *snapshot, const vec_u64 *holders);
/* Only the `most` that weigh most of one, in that order. */
struct object_cursor snapshot_largest_held(struct snapshot *snapshot, uint32_t holder, size_t most);

#endif
