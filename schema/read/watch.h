/* The writes that were seen during `pyheapdump --watch`. The caller frees the lists, which are
 * empty for a snapshot without a watch. */
#ifndef SCHEMA_READ_WATCH_H
#define SCHEMA_READ_WATCH_H

#include "schema/read/traces.h"

struct watched_row {
    int64_t id;
    uint32_t object;
    uint64_t address;
    uint32_t holder; /* not checked */
    enum watched_measure measure;
    int64_t change; /* over the whole watch */
    double seconds; /* for which it had a watchpoint */
};

typedef VEC(struct watched_row) vec_watched_rows;
vec_watched_rows snapshot_watched(struct snapshot *snapshot);

/* The writes that one stack made to one of those. */
struct writer_row {
    struct detail_row place; /* its innermost frame; none if no Python code ran */
    int64_t stack;
    int64_t writes;
    int64_t net;
    int64_t other_stacks; /* that have been joined to it */
};

typedef VEC(struct writer_row) vec_writer_rows;
/* Appends to the list. */
void snapshot_writers(struct snapshot *snapshot, int64_t watched, vec_writer_rows *rows);
/* The innermost frame first. */
vec_detail_rows snapshot_writer_stack(struct snapshot *snapshot, int64_t stack);

static inline bool snapshot_was_watched(const struct snapshot *snapshot)
{
    return snapshot->facts.known.watch_seconds;
}

#endif
