/* The stacks that allocated a snapshot's objects, if its process ran with tracemalloc; or those of
 * a sample, if it was watched. The caller frees the lists. */
#ifndef SCHEMA_READ_TRACES_H
#define SCHEMA_READ_TRACES_H

#include "schema/read/objects.h"

#define NO_TRACE (-1)

/* The stack that allocated an object, or NO_TRACE. The object may be NONE. */
int64_t snapshot_trace_of(struct snapshot *snapshot, uint32_t object);
/* True if any object has one. */
bool snapshot_has_traces(struct snapshot *snapshot);

/* If so, counts and sizes are estimates from the samples. */
static inline bool snapshot_is_sampled(const struct snapshot *snapshot)
{
    return snapshot->facts.known.sampled_births;
}

struct sampled_trace {
    int64_t trace;
    int64_t samples;
};

/* The stack that most of a holder's samples have, with their number; or NO_TRACE and 0. */
struct sampled_trace snapshot_sampled_trace(struct snapshot *snapshot, uint32_t holder);

typedef VEC(struct detail_row) vec_detail_rows;
/* A stack's files and lines, the allocating one first. None for NO_TRACE. */
vec_detail_rows snapshot_trace(struct snapshot *snapshot, int64_t trace);

/* tracemalloc's live blocks, or the objects that samples stand for. */
struct site_row {
    int64_t count;
    int64_t size;
    struct detail_row place; /* the allocating line */
    int64_t trace;           /* NO_TRACE unless they are by stack */
    int64_t samples;
};

typedef VEC(struct site_row) vec_site_rows;
/* By line or by whole stack, the biggest first. */
vec_site_rows snapshot_sites(struct snapshot *snapshot, bool by_stack);
/* Only the count, size and samples of them all. */
struct site_row snapshot_all_sites(struct snapshot *snapshot);

/* The objects that one stack allocated and one holder has. */
struct traced_row {
    int64_t trace;
    uint32_t holder; /* not checked */
    int64_t count;
    int64_t size;
    int64_t samples; /* 0 unless it is sampled */
};

typedef VEC(struct traced_row) vec_traced_rows;
vec_traced_rows snapshot_traced_objects(struct snapshot *snapshot);

#endif
