/* The queries of database.h. */
#include "schema/read/database.h"

static void record_failure(struct snapshot *snapshot)
{
    struct database *database = snapshot->database;
    int code = sqlite3_errcode(database->connection);
    const char *message = sqlite3_errmsg(database->connection);
    if (code == SQLITE_NOMEM)
        memory_exhausted();
    if (code == SQLITE_IOERR || code == SQLITE_FULL)
        database_unreadable(snapshot, message);
    snapshot_damaged(snapshot, message);
}

static uint32_t find_statement(struct database *database, const char *sql)
{
    vec_each (cached, &database->statements)
        if (cached->sql == sql && !cached->in_use)
            return (uint32_t)(cached - database->statements.items);

    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) != SQLITE_OK)
        return NONE;
    vec_push(&database->statements, (struct cached_statement){.sql = sql, .statement = statement});
    return (uint32_t)database->statements.count - 1;
}

struct query query_open(struct snapshot *snapshot, const char *sql)
{
    uint32_t slot = find_statement(snapshot->database, sql);
    if (slot == NONE) {
        record_failure(snapshot);
        return (struct query){.snapshot = snapshot, .done = true};
    }
    struct cached_statement *cached = &snapshot->database->statements.items[slot];
    cached->in_use = true;
    return (struct query){.snapshot = snapshot, .statement = cached->statement, .slot = slot};
}

struct query query_with_integers(struct snapshot *snapshot, const char *sql, const int64_t *values,
                                 size_t count)
{
    struct query query = query_open(snapshot, sql);
    for (size_t i = 0; i < count && !query.done; i++)
        sqlite3_bind_int64(query.statement, (int)i + 1, values[i]);
    return query;
}

void query_bind_text(struct query *query, int parameter, const char *text)
{
    if (!query->done)
        sqlite3_bind_text(query->statement, parameter, text, -1, SQLITE_TRANSIENT);
}

bool query_next(struct query *query)
{
    if (query->done)
        return false;
    int code = sqlite3_step(query->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        record_failure(query->snapshot);
    query->done = code != SQLITE_ROW;
    return !query->done;
}

void query_damaged(struct query *query, const char *what)
{
    snapshot_damaged(query->snapshot, what);
    query->done = true;
}

void cursor_close(void *cursor)
{
    struct query *query = cursor;
    if (query->statement == NULL)
        return;
    sqlite3_reset(query->statement);
    query->snapshot->database->statements.items[query->slot].in_use = false;
    query->statement = NULL;
    query->done = true;
}

bool query_is_null(const struct query *query, int column)
{
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL;
}

int64_t query_integer(const struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

int64_t query_amount(struct query *query, int column)
{
    int64_t amount = query_integer(query, column);
    if (amount >= 0 && amount <= MAX_AMOUNT)
        return amount;
    query_damaged(query, AMOUNT_OUT_OF_RANGE);
    return 0;
}

uint32_t query_object(struct query *query, int column)
{
    int64_t id = query_integer(query, column);
    if (id >= 0 && id < query->snapshot->object_count && (id != 0 || !query_is_null(query, column)))
        return (uint32_t)id;
    query_damaged(query, ID_OUT_OF_RANGE);
    return NONE;
}

uint32_t query_object_if_any(struct query *query, int column)
{
    return query_is_null(query, column) ? NONE : query_object(query, column);
}

uint32_t query_holder(const struct query *query, int column)
{
    int64_t id = query_integer(query, column);
    return id >= 1 && id <= NONE ? (uint32_t)(id - 1) : NONE;
}

const char *query_text(const struct query *query, int column)
{
    const unsigned char *text = sqlite3_column_text(query->statement, column);
    return text != NULL ? (const char *)text : "";
}

const char *query_kept(const struct query *query, int column)
{
    return database_keep(query->snapshot->database, query_text(query, column));
}

struct detail_row query_detail(const struct query *query, int column)
{
    return (struct detail_row){query_kept(query, column), query_kept(query, column + 1),
                               query_integer(query, column + 2)};
}
