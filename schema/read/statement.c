#include "schema/read/statement.h"

#include <strings.h>

#include "schema/read/database.h"

static bool pragma_only_describes(const char *name)
{
    static const char *const harmless[] = {"table_info", "table_xinfo", "table_list",
                                           "index_list", "index_info",  "integrity_check",
                                           "quick_check"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strcasecmp(name, harmless[i]) == 0)
            return true;
    return false;
}

/* Opening the file read-only doesn't stop ATTACH or VACUUM INTO from writing other files. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)context, (void)database, (void)view;
    bool allowed = true;
    if (action == SQLITE_PRAGMA)
        allowed = second == NULL || pragma_only_describes(first);
    else if (action == SQLITE_ATTACH || action == SQLITE_DETACH || action == SQLITE_TRANSACTION)
        allowed = false;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static bool refuse_writing(struct error *error)
{
    return error_set(error, "a snapshot is read-only: the query must be a SELECT");
}

static bool explain_failure(struct snapshot *snapshot, struct error *error)
{
    int code = sqlite3_errcode(snapshot->database->connection);
    const char *message = sqlite3_errmsg(snapshot->database->connection);
    if (code == SQLITE_CORRUPT)
        snapshot_damaged(snapshot, message);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY)
        return refuse_writing(error);
    error_record(error, EXIT_FAILED, 0, "the query failed: %s", message);
    return error_remedy(error, "'pyheapq sql --help' lists the views and their columns.");
}

bool statement_open(struct statement *statement, struct snapshot *snapshot, const char *sql,
                    struct error *error)
{
    sqlite3 *connection = snapshot->database->connection;
    statement->snapshot = snapshot;
    sqlite3_set_authorizer(connection, authorize, NULL);
    const char *rest;
    if (sqlite3_prepare_v2(connection, sql, -1, &statement->prepared, &rest) != SQLITE_OK)
        return explain_failure(snapshot, error);
    if (statement->prepared == NULL)
        return error_usage(error, "the query is empty");
    if (!sqlite3_stmt_readonly(statement->prepared))
        return refuse_writing(error);
    statement->column_count = sqlite3_column_count(statement->prepared);

    sqlite3_stmt *next = NULL;
    bool alone = sqlite3_prepare_v2(connection, rest, -1, &next, NULL) == SQLITE_OK && next == NULL;
    sqlite3_finalize(next);
    return alone || error_set(error, "give one statement at a time");
}

bool statement_open_facts(struct statement *statement, struct snapshot *snapshot,
                          struct error *error)
{
    return statement_open(statement, snapshot, "SELECT key, value FROM meta", error);
}

const char *statement_column_name(const struct statement *statement, int column)
{
    const char *name = sqlite3_column_name(statement->prepared, column);
    if (name == NULL)
        memory_exhausted();
    return name;
}

bool statement_next(struct statement *statement)
{
    statement->code = sqlite3_step(statement->prepared);
    return statement->code == SQLITE_ROW;
}

bool statement_check(const struct statement *statement, struct error *error)
{
    return statement->code == SQLITE_ROW || statement->code == SQLITE_DONE ||
           explain_failure(statement->snapshot, error);
}

struct datum statement_datum(const struct statement *statement, int column)
{
    sqlite3_stmt *prepared = statement->prepared;
    int type = sqlite3_column_type(prepared, column);
    if (type == SQLITE_NULL)
        return (struct datum){.kind = DATUM_NULL};
    if (type == SQLITE_INTEGER)
        return (struct datum){DATUM_INTEGER, .integer = sqlite3_column_int64(prepared, column)};
    if (type == SQLITE_FLOAT)
        return (struct datum){DATUM_REAL, .real = sqlite3_column_double(prepared, column)};
    const uint8_t *bytes = type == SQLITE_TEXT ? sqlite3_column_text(prepared, column)
                                               : sqlite3_column_blob(prepared, column);
    return (struct datum){type == SQLITE_TEXT ? DATUM_TEXT : DATUM_BLOB, .bytes = bytes,
                          .length =
                              bytes != NULL ? (size_t)sqlite3_column_bytes(prepared, column) : 0};
}

void statement_close(struct statement *statement)
{
    sqlite3_finalize(statement->prepared);
    if (statement->snapshot != NULL)
        sqlite3_set_authorizer(statement->snapshot->database->connection, NULL, NULL);
}
