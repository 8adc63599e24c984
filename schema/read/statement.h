/* A statement whose columns are not known beforehand, such as one that a user wrote. It can only
 * read. However it fails, the snapshot is as good afterwards as it was before. */
#ifndef SCHEMA_READ_STATEMENT_H
#define SCHEMA_READ_STATEMENT_H

#include "schema/read/snapshot.h"

struct statement {
    struct snapshot *snapshot;
    struct sqlite3_stmt *prepared;
    int column_count;
    int code; /* SQLite's, of the last step */
};

#define AUTO_STATEMENT CLEANUP(statement_close) struct statement

enum datum_kind {
    DATUM_NULL,
    DATUM_INTEGER,
    DATUM_REAL,
    DATUM_TEXT,
    DATUM_BLOB,
};

struct datum {
    enum datum_kind kind;
    int64_t integer;
    double real;
    const uint8_t *bytes; /* good until the next row */
    size_t length;
};

/* `statement` starts zeroed. */
bool statement_open(struct statement *statement, struct snapshot *snapshot, const char *sql,
                    struct error *error);
/* The `key` and `value` of every fact, also of those that this release doesn't know. */
bool statement_open_facts(struct statement *statement, struct snapshot *snapshot,
                          struct error *error);
const char *statement_column_name(const struct statement *statement, int column);
/* Moves to the next row. After false, statement_check tells whether that was the end. */
bool statement_next(struct statement *statement);
bool statement_check(const struct statement *statement, struct error *error);
struct datum statement_datum(const struct statement *statement, int column);
void statement_close(struct statement *statement);

#endif
