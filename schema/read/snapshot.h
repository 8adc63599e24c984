/* An open snapshot, of any format that was ever released. The other headers of this folder read
 * its parts as typed rows, which are the same for every format.
 *
 * The file is untrusted: it is never written, and its tables may hold anything. A read that fails,
 * or meets an impossible value, gives an empty row or ends its list early, and leaves a failure
 * here. Other reads go on working. So a caller carries on with what it gets, and calls
 * snapshot_take_failure once before it shows the result. An object's id that a read gives is in
 * range, or NONE where that is documented.
 *
 * Strings in rows last as long as the snapshot unless their header says otherwise, are "" where
 * there is none, and are not yet safe to print. */
#ifndef SCHEMA_READ_SNAPSHOT_H
#define SCHEMA_READ_SNAPSHOT_H

#include "common/graph/routes.h"
#include "schema/facts.h"
#include "schema/format.h"

struct snapshot {
    char *path;
    struct facts facts;
    uint32_t object_count; /* every object's id is below this */
    struct routes *routes; /* has those that rows have referred to so far */
    struct database *database;
};

/* Snapshots that are compared must share their `routes`, which are borrowed, so that equal patterns
 * have equal ids. Close the snapshot whether or not this succeeds. */
bool snapshot_open(struct snapshot *snapshot, const char *path, struct routes *routes,
                   struct error *error);
/* Fails for a brief snapshot, naming the command that can't do with one. */
bool snapshot_check_is_full(const struct snapshot *snapshot, const char *needer,
                            struct error *error);
void snapshot_close(struct snapshot *snapshot);

/* In format 1, native bytes are those that were reserved, in malloc and pymalloc alone, and each is
 * one object's or nobody's. Since then they are resident bytes, of any kind and any owner. */
static inline bool snapshot_has_resident_native(const struct snapshot *snapshot)
{
    return snapshot->facts.format != 1;
}

static inline bool snapshot_native_is_comparable(const struct snapshot *a, const struct snapshot *b)
{
    return snapshot_has_resident_native(a) == snapshot_has_resident_native(b);
}

/* Returns a copy that lasts as long as the snapshot. */
const char *snapshot_keep(struct snapshot *snapshot, const char *string);

/* Leaves the failure that the contents are impossible, unless there is one already. */
void snapshot_damaged(struct snapshot *snapshot, const char *what);
/* If a read has failed since the last call, gives the first failure and returns true. */
bool snapshot_take_failure(struct snapshot *snapshot, struct error *error);

/* A read in progress. Each kind of cursor has one as its first member. */
struct query {
    struct snapshot *snapshot;
    struct sqlite3_stmt *statement;
    uint32_t slot; /* among the database's statements */
    bool done;
};

/* Takes the address of a cursor of any kind. */
void cursor_close(void *cursor);
#define AUTO_CURSOR CLEANUP(cursor_close)

#endif
