/* The stacks that allocated a snapshot's objects, if its process ran with tracemalloc. The caller
 * frees the lists. */
#ifndef SCHEMA_READ_TRACES_H
#define SCHEMA_READ_TRACES_H

#include "schema/read/objects.h"

#define NO_TRACE (-1)

/* The stack that allocated an object, or NO_TRACE. The object may be NONE. */
int64_t snapshot_trace_of(struct snapshot *snapshot, uint32_t object);
/* True if any object has one. */
bool snapshot_has_traces(struct snapshot *snapshot);

typedef VEC(struct detail_row) vec_detail_rows;
/* A stack's files and lines, the allocating one first. None for NO_TRACE. */
vec_detail_rows snapshot_trace(struct snapshot *snapshot, int64_t trace);

/* tracemalloc's live blocks. */
struct site_row {
    int64_t count;
    int64_t size;
    struct detail_row place; /* the allocating line */
    int64_t trace;           /* NO_TRACE unless they are by stack */
};

typedef VEC(struct site_row) vec_site_rows;
/* By line or by whole stack, the biggest first. */
vec_site_rows snapshot_sites(struct snapshot *snapshot, bool by_stack);
/* Only the count and size of them all. */
struct site_row snapshot_all_sites(struct snapshot *snapshot);

/* The objects that one stack allocated and one holder has. */
struct traced_row {
    int64_t trace;
    uint32_t holder; /* not checked */
    int64_t count;
    int64_t size;
};

typedef VEC(struct traced_row) vec_traced_rows;
vec_traced_rows snapshot_traced_objects(struct snapshot *snapshot);

#endif
