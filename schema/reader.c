#include "schema/reader.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/format.h"
#include "schema/compression.h"

/* Places in the header of an SQLite file. */
enum {
    HEADER_PAGE_SIZE = 16,
    HEADER_PAGE_COUNT = 28,
    HEADER_USER_VERSION = 60,
    HEADER_APPLICATION_ID = 68,
    HEADER_LENGTH = 100,
};

static const char sqlite_magic[] = "SQLite format 3";
static const char how_to_make[] = "Take a snapshot with: pyheapdump -p PID heap.db";

static uint32_t big_endian(const uint8_t *bytes, size_t length)
{
    uint32_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes[i];
    return value;
}

static bool not_a_snapshot(const char *path, const char *why, struct error *error)
{
    error_record(error, EXIT_FAILED, 0, "%s is not a snapshot: %s", path, why);
    return error_remedy(error, "%s", how_to_make);
}

static bool truncated(const char *path, uint64_t size, struct error *error)
{
    error_record(error, EXIT_FAILED, 0, "%s is truncated: it ends after %s bytes", path,
                 format_count((int64_t)size).text);
    return error_remedy(error, "Copy it again, and check that the disk is not full.");
}

static bool check_header(const char *path, const uint8_t *header, uint64_t size,
                         struct error *error)
{
    if (size == 0)
        return not_a_snapshot(path, "it is empty", error);
    if (memcmp(header, "\177ELF", 4) == 0) {
        error_record(error, EXIT_FAILED, 0, "%s is not a snapshot: it is an ELF file", path);
        return error_remedy(error, "For a core file, run: pyheapdump --core FILE heap.db");
    }
    if (memcmp(header, sqlite_magic, MIN(size, sizeof sqlite_magic)) != 0)
        return not_a_snapshot(path, "it is not an SQLite database", error);
    if (size < HEADER_LENGTH)
        return truncated(path, size, error);
    if (big_endian(header + HEADER_APPLICATION_ID, 4) != SNAPSHOT_APPLICATION_ID)
        return not_a_snapshot(path, "it is another program's database", error);

    uint32_t format = big_endian(header + HEADER_USER_VERSION, 4);
    if (format > SNAPSHOT_FORMAT) {
        error_record(error, EXIT_FAILED, 0, "%s has format %u, which is newer than format %d", path,
                     format, SNAPSHOT_FORMAT);
        return error_remedy(error, "Upgrade pyheapq to the version of pyheapdump that wrote it.");
    }
    if (format != SNAPSHOT_FORMAT)
        return not_a_snapshot(path, "it has no format version", error);

    uint64_t page_size = big_endian(header + HEADER_PAGE_SIZE, 2);
    if (page_size == 1)
        page_size = 64 * KIB;
    if (size < page_size * big_endian(header + HEADER_PAGE_COUNT, 4))
        return truncated(path, size, error);
    return true;
}

static bool unpack_file(struct snapshot *snapshot, int packed, uint64_t *size, struct error *error)
{
    AUTO_FD fd = compression_unpack(packed, snapshot->path, error);
    struct stat status;
    uint8_t header[HEADER_LENGTH] = {0};
    if (fd < 0)
        return false;
    *size = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    file_read_at(fd, header, MIN(*size, sizeof header), 0);
    if (!check_header(snapshot->path, header, *size, error))
        return false;
    void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_system(error, errno, "can't read %s", snapshot->path);
    snapshot->unpacked = bytes;
    snapshot->unpacked_size = *size;
    return true;
}

/* SQLite's own messages can't tell these cases apart, and it would wait for ever on a pipe. */
static bool check_file(struct snapshot *snapshot, uint64_t *size, struct error *error)
{
    const char *path = snapshot->path;
    AUTO_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        int code = errno;
        error_record(error, EXIT_FAILED, code, "can't open %s", path);
        if (code == EACCES)
            return error_remedy(error, "A snapshot is for its owner alone. Use chown, or sudo.");
        return error_remedy(error, "Check the name. %s", how_to_make);
    }
    if (S_ISDIR(status.st_mode))
        return not_a_snapshot(path, "it is a directory", error);
    if (!S_ISREG(status.st_mode))
        return not_a_snapshot(path, "it is not a regular file", error);
    *size = (uint64_t)status.st_size;
    uint8_t header[HEADER_LENGTH] = {0};
    if (!file_read_at(fd, header, MIN(*size, sizeof header), 0))
        return error_system(error, errno, "can't read %s", path);
    return compression_is_used(header) ? unpack_file(snapshot, fd, size, error)
                                       : check_header(path, header, *size, error);
}

static bool open_database(struct snapshot *snapshot, struct error *error)
{
    /* Only a URI can say "immutable", which keeps SQLite from locks and journals. The "./" keeps
     * a file called ":memory:" a file. */
    AUTO_TEXT uri = {0};
    text_append(&uri, snapshot->path[0] == '/' ? "file:" : "file:./");
    for (const unsigned char *at = (const unsigned char *)snapshot->path; *at != '\0'; at++)
        text_printf(&uri, isalnum(*at) ? "%c" : "%%%02x", *at);
    text_append(&uri, "?immutable=1");

    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int64_t size = (int64_t)snapshot->unpacked_size;
    if (sqlite3_open_v2(size > 0 ? ":memory:" : text_string(&uri), &snapshot->database, flags,
                        NULL) != SQLITE_OK ||
        (size > 0 && sqlite3_deserialize(snapshot->database, "main", snapshot->unpacked, size, size,
                                         SQLITE_DESERIALIZE_READONLY) != SQLITE_OK))
        return error_set(error, "can't open %s: %s", snapshot->path,
                         sqlite3_errmsg(snapshot->database));
    sqlite3 *database = snapshot->database;
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, (int)(64 * MIB));
    sqlite3_exec(database, "PRAGMA cell_size_check = ON; PRAGMA query_only = ON", NULL, NULL, NULL);
    return true;
}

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
    AUTO_QUERY query = query_with_text(
        snapshot, "SELECT sql FROM sqlite_master WHERE name = ?1 COLLATE NOCASE", values[0]);
    if (query_next(&query) && equal_but_for_spaces(query_text(&query, 0), values[1]) &&
        !query_next(&query))
        return 0;
    AUTO_TEXT what = {0};
    text_printf(&what, "its definition of '%s' is not that of format %d", values[0],
                SNAPSHOT_FORMAT);
    snapshot_damaged(snapshot, text_string(&what));
    return 1;
}

/* A view in place of a table could run for ever. What the file has besides is never used. */
static void check_schema(struct snapshot *snapshot)
{
    sqlite3 *model;
    if (sqlite3_open(":memory:", &model) != SQLITE_OK ||
        sqlite3_exec(model, snapshot_schema_sql, NULL, NULL, NULL) != SQLITE_OK)
        memory_exhausted();
    if (sqlite3_exec(model, "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL",
                     check_definition, snapshot, NULL) != SQLITE_OK)
        snapshot_damaged(snapshot, "its tables can't be checked");
    sqlite3_close(model);
}

/* Arrays are sized by this count, so it must be one that the file has room for. */
static void count_objects(struct snapshot *snapshot, uint64_t file_size)
{
    enum {
        SMALLEST_ROW = 16
    };
    AUTO_QUERY query = query_open(snapshot, "SELECT max(id) + 1 FROM object");
    int64_t count = query_next(&query) ? query_amount(&query, 0) : 0;
    if ((uint64_t)count > MIN(file_size / SMALLEST_ROW, SNAPSHOT_MAX_OBJECTS))
        snapshot_damaged(snapshot, "it numbers more objects than it holds");
    else
        snapshot->object_count = (uint32_t)count;
}

bool snapshot_open(struct snapshot *snapshot, const char *path, struct error *error)
{
    *snapshot = (struct snapshot){.path = memory_copy_string(path)};
    uint64_t size = 0;
    if (!check_file(snapshot, &size, error) || !open_database(snapshot, error))
        return false;
    check_schema(snapshot);
    count_objects(snapshot, size);
    return snapshot_check(snapshot, error);
}

void snapshot_close(struct snapshot *snapshot)
{
    vec_each (cached, &snapshot->statements)
        sqlite3_finalize(cached->statement);
    vec_free(&snapshot->statements);
    sqlite3_close(snapshot->database);
    if (snapshot->unpacked != NULL)
        munmap(snapshot->unpacked, snapshot->unpacked_size);
    vec_each (string, &snapshot->kept)
        memory_free(*string);
    vec_free(&snapshot->kept);
    intern_free(&snapshot->kept_ids);
    memory_free(snapshot->path);
    *snapshot = (struct snapshot){0};
}

void snapshot_damaged(struct snapshot *snapshot, const char *what)
{
    if (snapshot->failed)
        return;
    snapshot->failed = true;
    error_record(&snapshot->failure, EXIT_FAILED, 0, "%s is damaged: %s", snapshot->path, what);
    error_add_remedy(&snapshot->failure, "Copy it again, or take a new snapshot.");
}

bool snapshot_check(const struct snapshot *snapshot, struct error *error)
{
    if (snapshot->failed)
        *error = snapshot->failure;
    return !snapshot->failed;
}

const char *snapshot_keep(struct snapshot *snapshot, const char *string)
{
    uint32_t id = intern_string(&snapshot->kept_ids, string);
    if (id == snapshot->kept.count)
        vec_push(&snapshot->kept, memory_copy_string(string));
    return snapshot->kept.items[id];
}

static struct query query_fact(struct snapshot *snapshot, const char *key)
{
    return query_with_text(snapshot, "SELECT value FROM fact WHERE key = ?1", key);
}

bool snapshot_has_fact(struct snapshot *snapshot, const char *key)
{
    AUTO_QUERY query = query_fact(snapshot, key);
    return query_next(&query) && !query_is_null(&query, 0);
}

int64_t snapshot_fact(struct snapshot *snapshot, const char *key)
{
    AUTO_QUERY query = query_fact(snapshot, key);
    return query_next(&query) ? query_integer(&query, 0) : 0;
}

double snapshot_fact_real(struct snapshot *snapshot, const char *key)
{
    AUTO_QUERY query = query_fact(snapshot, key);
    double value = query_next(&query) ? sqlite3_column_double(query.statement, 0) : 0;
    return value > -1e15 && value < 1e15 ? value : 0;
}

const char *snapshot_fact_text(struct snapshot *snapshot, const char *key)
{
    AUTO_QUERY query = query_fact(snapshot, key);
    return query_next(&query) ? query_kept(&query, 0) : "";
}
