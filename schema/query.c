/* The queries of reader.h. */
#include "schema/reader.h"

/* No address space is bigger. */
#define MAX_AMOUNT ((int64_t)1 << 57)

static void record_failure(struct snapshot *snapshot)
{
    int code = sqlite3_errcode(snapshot->database);
    const char *message = sqlite3_errmsg(snapshot->database);
    if (code == SQLITE_NOMEM)
        memory_exhausted();
    if (!snapshot->failed && (code == SQLITE_IOERR || code == SQLITE_FULL)) {
        snapshot->failed = true;
        error_record(&snapshot->failure, EXIT_FAILED, 0, "can't read %s: %s", snapshot->path,
                     message);
    }
    snapshot_damaged(snapshot, message);
}

static uint32_t find_statement(struct snapshot *snapshot, const char *sql)
{
    vec_each (cached, &snapshot->statements)
        if (cached->sql == sql && !cached->in_use)
            return (uint32_t)(cached - snapshot->statements.items);
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(snapshot->database, sql, -1, &statement, NULL) != SQLITE_OK) {
        record_failure(snapshot);
        return NONE;
    }
    vec_push(&snapshot->statements, (struct cached_statement){.sql = sql, .statement = statement});
    return (uint32_t)snapshot->statements.count - 1;
}

struct query query_open(struct snapshot *snapshot, const char *sql)
{
    uint32_t slot = snapshot->failed ? NONE : find_statement(snapshot, sql);
    if (slot == NONE)
        return (struct query){.snapshot = snapshot, .done = true};
    struct cached_statement *cached = &snapshot->statements.items[slot];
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

struct query query_with_text(struct snapshot *snapshot, const char *sql, const char *text)
{
    struct query query = query_open(snapshot, sql);
    if (!query.done)
        sqlite3_bind_text(query.statement, 1, snapshot_keep(snapshot, text), -1, SQLITE_STATIC);
    return query;
}

bool query_next(struct query *query)
{
    if (query->done || query->snapshot->failed)
        return false;
    int code = sqlite3_step(query->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        record_failure(query->snapshot);
    query->done = code != SQLITE_ROW;
    return !query->done;
}

void query_close(struct query *query)
{
    if (query->statement == NULL)
        return;
    sqlite3_reset(query->statement);
    query->snapshot->statements.items[query->slot].in_use = false;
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

int64_t query_amount(const struct query *query, int column)
{
    int64_t amount = query_integer(query, column);
    if (amount >= 0 && amount <= MAX_AMOUNT)
        return amount;
    snapshot_damaged(query->snapshot, "a size or a count is out of range");
    return 0;
}

uint32_t query_object(const struct query *query, int column)
{
    int64_t id = query_integer(query, column);
    if (id == 0 && query_is_null(query, column))
        return NONE;
    if (id >= 0 && id < query->snapshot->object_count)
        return (uint32_t)id;
    snapshot_damaged(query->snapshot, "an object's id is out of range");
    return NONE;
}

const char *query_text(const struct query *query, int column)
{
    const unsigned char *text = sqlite3_column_text(query->statement, column);
    return text != NULL ? (const char *)text : "";
}

const char *query_kept(const struct query *query, int column)
{
    return snapshot_keep(query->snapshot, query_text(query, column));
}
