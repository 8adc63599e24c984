#include "schema/read/snapshot.h"

#include <string.h>
#include <sys/mman.h>

#include "schema/read/database.h"

/* Times and durations beyond this are no process's, and would overflow when printed. */
#define LARGEST_REAL 1e15

static bool equal_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \n");
        b += strspn(b, " \n");
        if (*a != *b || *a == '\0')
            return *a == *b;
    }
}

/* A callback of sqlite3_exec, for each name and definition that a snapshot must have. */
static int check_definition(void *context, int count, char **values, char **names)
{
    (void)count, (void)names;
    struct snapshot *snapshot = context;
    AUTO_QUERY query =
        query_open(snapshot, "SELECT sql FROM sqlite_master WHERE name = ?1 COLLATE NOCASE");
    query_bind_text(&query, 1, values[0]);
    if (query_next(&query) && equal_but_for_spaces(query_text(&query, 0), values[1]) &&
        !query_next(&query))
        return 0;
    AUTO_TEXT what = {0};
    text_printf(&what, "its definition of '%s' is not that of its format", values[0]);
    snapshot_damaged(snapshot, text_string(&what));
    return 1;
}

/* A view in place of a table could run for ever. What the file has besides is never used. */
static void check_schema(struct snapshot *snapshot)
{
    sqlite3 *model;
    if (sqlite3_open(":memory:", &model) != SQLITE_OK ||
        sqlite3_exec(model, snapshot->database->reader->schema_sql, NULL, NULL, NULL) != SQLITE_OK)
        memory_exhausted();
    if (sqlite3_exec(model, "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL",
                     check_definition, snapshot, NULL) != SQLITE_OK)
        snapshot_damaged(snapshot, "its tables can't be checked");
    sqlite3_close(model);
}

/* Arrays are sized by this count, so it must be one that the file has room for. Nothing that does
 * so takes a brief snapshot. */
static void count_objects(struct snapshot *snapshot, uint64_t file_size)
{
    enum {
        SMALLEST_ROW = 16
    };
    if (snapshot->facts.brief) {
        snapshot->object_count = SNAPSHOT_MAX_OBJECTS;
        return;
    }
    AUTO_QUERY query = query_open(snapshot, "SELECT max(id) + 1 FROM object");
    int64_t count = query_next(&query) ? query_amount(&query, 0) : 0;
    if ((uint64_t)count > MIN(file_size / SMALLEST_ROW, SNAPSHOT_MAX_OBJECTS))
        snapshot_damaged(snapshot, "it numbers more objects than it holds");
    else
        snapshot->object_count = (uint32_t)count;
}

static void read_fact(struct snapshot *snapshot, const struct fact_slot *slot)
{
    AUTO_QUERY query = query_open(snapshot, "SELECT value FROM fact WHERE key = ?1");
    query_bind_text(&query, 1, slot->key);
    if (!query_next(&query) || query_is_null(&query, 0))
        return;
    if (slot->kind == FACT_TEXT) {
        facts_replace_text(slot->text, slot->known, query_text(&query, 0));
    } else if (slot->kind == FACT_REAL) {
        double value = sqlite3_column_double(query.statement, 0);
        *slot->real = value > -LARGEST_REAL && value < LARGEST_REAL ? value : 0;
    } else {
        *slot->integer = query_integer(&query, 0);
    }
    *slot->known = true;
}

bool snapshot_check_is_full(const struct snapshot *snapshot, const char *needer,
                            struct error *error)
{
    if (!snapshot->facts.brief)
        return true;
    (void)error_set(error, "%s needs the objects, and %s is brief: it has only holders and totals",
                    needer, snapshot->path);
    return error_remedy(error, "Take a snapshot without --brief.");
}

bool snapshot_open(struct snapshot *snapshot, const char *path, struct routes *routes,
                   struct error *error)
{
    *snapshot = (struct snapshot){.path = memory_copy_string(path),
                                  .routes = routes,
                                  .database = NEW_ARRAY(NULL, struct database, 1)};
    facts_init(&snapshot->facts);
    uint64_t size = 0;
    if (!database_connect(snapshot->database, path, &size, error))
        return false;
    check_schema(snapshot);
    if (snapshot_take_failure(snapshot, error))
        return false;

    struct fact_slot slot;
    for (size_t i = 0; facts_slot(&snapshot->facts, i, &slot); i++)
        read_fact(snapshot, &slot);
    count_objects(snapshot, size);
    return !snapshot_take_failure(snapshot, error);
}

static void database_close(struct database *database)
{
    vec_each (cached, &database->statements)
        sqlite3_finalize(cached->statement);
    vec_free(&database->statements);
    sqlite3_close(database->connection);
    if (database->unpacked != NULL)
        munmap(database->unpacked, database->unpacked_size);
    vec_each (string, &database->kept)
        memory_free(*string);
    vec_free(&database->kept);
    intern_free(&database->kept_ids);
    map_free(&database->guessed_routes);
    vec_free(&database->routes);
    map_free(&database->dict_owners);
    memory_free(database);
}

void snapshot_close(struct snapshot *snapshot)
{
    database_close(snapshot->database);
    facts_free(&snapshot->facts);
    memory_free(snapshot->path);
}

void snapshot_damaged(struct snapshot *snapshot, const char *what)
{
    struct database *database = snapshot->database;
    if (database->has_failure)
        return;
    database->has_failure = true;
    error_record(&database->failure, EXIT_FAILED, 0, "%s is damaged: %s", snapshot->path, what);
    error_add_remedy(&database->failure, "Copy it again, or take a new snapshot.");
}

void database_unreadable(struct snapshot *snapshot, const char *why)
{
    struct database *database = snapshot->database;
    if (!database->has_failure)
        error_record(&database->failure, EXIT_FAILED, 0, "can't read %s: %s", snapshot->path, why);
    database->has_failure = true;
}

bool snapshot_take_failure(struct snapshot *snapshot, struct error *error)
{
    struct database *database = snapshot->database;
    if (!database->has_failure)
        return false;
    *error = database->failure;
    database->has_failure = false;
    return true;
}

const char *database_keep(struct database *database, const char *string)
{
    if (*string == '\0')
        return "";
    uint32_t id = intern_string(&database->kept_ids, string);
    if (id == database->kept.count)
        vec_push(&database->kept, memory_copy_string(string));
    return database->kept.items[id];
}

const char *snapshot_keep(struct snapshot *snapshot, const char *string)
{
    return database_keep(snapshot->database, string);
}
