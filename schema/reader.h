/* Opens a snapshot for reading, and runs queries on it. The file is untrusted: it is never
 * written, its tables must be those of schema.sql, and what they hold may be anything.
 *
 * Errors are sticky. Once a query has failed, all further ones give no rows, so that a caller can
 * carry on and ask snapshot_check once, before it shows any result. */
#ifndef SCHEMA_READER_H
#define SCHEMA_READER_H

#include <sqlite3.h>

#include "common/intern.h"
#include "schema/format.h"

struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
    bool in_use;
};

struct snapshot {
    char *path;
    sqlite3 *database;
    void *unpacked; /* the contents of a compressed file, mapped; otherwise NULL */
    size_t unpacked_size;
    uint32_t object_count; /* every object's id is below this */
    bool failed;
    struct error failure;
    VEC(struct cached_statement) statements;
    struct intern_table kept_ids;
    VEC(char *) kept;
};

/* Close the snapshot whether or not this succeeds. */
bool snapshot_open(struct snapshot *snapshot, const char *path, struct error *error);
void snapshot_close(struct snapshot *snapshot);

/* Records that the contents are impossible, unless an error is recorded already. */
void snapshot_damaged(struct snapshot *snapshot, const char *what);
/* Returns false, with the first error, if there has been one. */
bool snapshot_check(const struct snapshot *snapshot, struct error *error);
/* Returns a copy that lasts until the snapshot is closed. Equal strings get the same pointer. */
const char *snapshot_keep(struct snapshot *snapshot, const char *string);

/* Values of the meta view. An absent one is 0 or "". */
bool snapshot_has_fact(struct snapshot *snapshot, const char *key);
int64_t snapshot_fact(struct snapshot *snapshot, const char *key);
double snapshot_fact_real(struct snapshot *snapshot, const char *key);
const char *snapshot_fact_text(struct snapshot *snapshot, const char *key);

struct query {
    struct snapshot *snapshot;
    sqlite3_stmt *statement;
    uint32_t slot; /* in the snapshot's statements */
    bool done;
};

#define AUTO_QUERY CLEANUP(query_close) struct query

/* `sql` must be a string constant: statements are prepared once and found again by its address. */
struct query query_open(struct snapshot *snapshot, const char *sql);
/* The same, with integers for the parameters ?1, ?2 and so on. */
#define query_with(snapshot, sql, ...)                                                             \
    query_with_integers(snapshot, sql, (const int64_t[]){__VA_ARGS__},                             \
                        COUNT_OF(((const int64_t[]){__VA_ARGS__})))
struct query query_with_integers(struct snapshot *snapshot, const char *sql, const int64_t *values,
                                 size_t count);
struct query query_with_text(struct snapshot *snapshot, const char *sql, const char *text);
/* Moves to the next row, or returns false. */
bool query_next(struct query *query);
void query_close(struct query *query);

/* Columns of the current row. NULL reads as 0 or "". */
bool query_is_null(const struct query *query, int column);
int64_t query_integer(const struct query *query, int column);
/* A size or a count. One that no heap can have marks the snapshot as damaged, and reads as 0. */
int64_t query_amount(const struct query *query, int column);
/* An object's id, or NONE for NULL. One out of range marks the snapshot as damaged. */
uint32_t query_object(const struct query *query, int column);
/* Good until the next row. It is not yet safe to print. */
const char *query_text(const struct query *query, int column);
/* The same, but good until the snapshot is closed. */
const char *query_kept(const struct query *query, int column);

#endif
