#include <string.h>
#include <strings.h>

#include "analyzer/cells.h"
#include "analyzer/command.h"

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

static bool query_failed(struct snapshot *snapshot, struct error *error)
{
    int code = sqlite3_errcode(snapshot->database);
    const char *message = sqlite3_errmsg(snapshot->database);
    if (code == SQLITE_CORRUPT)
        snapshot_damaged(snapshot, message);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY)
        return error_set(error, "a snapshot is read-only: the query must be a SELECT");
    error_record(error, EXIT_FAILED, 0, "the query failed: %s", message);
    return error_remedy(error, "'pyheapq sql --help' lists the views and their columns.");
}

static void finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

static bool prepare(struct snapshot *snapshot, const char *sql, sqlite3_stmt **statement,
                    struct error *error)
{
    const char *rest;
    if (sqlite3_prepare_v2(snapshot->database, sql, -1, statement, &rest) != SQLITE_OK)
        return query_failed(snapshot, error);
    if (*statement == NULL)
        return error_usage(error, "the query is empty");
    if (!sqlite3_stmt_readonly(*statement))
        return error_set(error, "a snapshot is read-only: the query must be a SELECT");
    CLEANUP(finalize) sqlite3_stmt *next = NULL;
    if (sqlite3_prepare_v2(snapshot->database, rest, -1, &next, NULL) != SQLITE_OK || next != NULL)
        return error_set(error, "give one statement at a time");
    return true;
}

/* Names that occur twice get a number, since they become the keys of an object. */
static const struct column *describe_columns(sqlite3_stmt *statement, struct report *report)
{
    int count = sqlite3_column_count(statement);
    struct column *columns = NEW_ARRAY(NULL, struct column, (size_t)count + 1);
    vec_push(&report->owned, columns);
    CLEANUP(intern_free) struct intern_table used = {0};
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        if (name == NULL)
            memory_exhausted();
        AUTO_TEXT key = {0};
        text_append_escaped(&key, name, strlen(name));
        while (intern_string(&used, text_string(&key)) != (uint32_t)i)
            text_printf(&key, ":%d", i + 1);
        char *copy = memory_copy_string(text_string(&key));
        vec_push(&report->owned, copy);
        columns[i] = (struct column){.key = copy, .heading = copy};
    }
    return columns;
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    struct snapshot *snapshot = request->snapshots.items;
    sqlite3_set_authorizer(snapshot->database, authorize, NULL);
    CLEANUP(finalize) sqlite3_stmt *statement = NULL;
    if (!prepare(snapshot, request->arguments.items[0], &statement, error))
        return false;
    struct section *section = report_section(report, "rows", describe_columns(statement, report));
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        if (!section_has_room(section, request->limit)) {
            section->omitted = OMITTED_SOME;
            return true;
        }
        for (size_t i = 0; i < section->column_count; i++)
            cell_from_sql(section, statement, (int)i);
    }
    if (section_row_count(section) == 0)
        report_say(report, "No rows.");
    return code == SQLITE_DONE || query_failed(snapshot, error);
}

const struct command command_sql = {
    .name = "sql",
    .usage = "SNAPSHOT QUERY",
    .purpose = "the result of any read-only SQL query",
    .help = "It lists all rows unless there is a --limit. The views are:\n\n"
            "  objects(id, address, type, type_id, size, retained, native, dominator, holder,\n"
            "          refcount, immortal, garbage, generation, length, value, detail)\n"
            "  refs(src, dst, kind, label, label_kind)\n"
            "  roots(object, kind, label)\n"
            "  types(id, name, count, size, retained, file, line)\n"
            "  holders(id, parent, name, path, type, count, size, retained, native)\n"
            "  holder_owners(holder, owner)\n"
            "  meta(key, value)\n\n"
            "Example:\n"
            "  pyheapq sql heap.db \"SELECT count(*) FROM objects WHERE length > 1000\"\n",
    .snapshots = {1, 1},
    .arguments = {1, 1},
    .lists_all = true,
    .run = run,
};
