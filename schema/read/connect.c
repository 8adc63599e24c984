/* Tells a snapshot from other files, and opens it so that nothing in it can act. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "common/unpack.h"
#include "schema/read/database.h"
#include "schema/sqlite_header.h"

/* By the format's version. A released one stays here for good. */
static const struct format_reader *const readers[] = {
    [1] = &format1_reader,
    [2] = &format2_reader,
};
_Static_assert(COUNT_OF(readers) == SNAPSHOT_FORMAT + 1, "the format that is written has a reader");

/* Snapshots shrink to about a third. A file that grows beyond this is meant to fill the disk. */
#define MOST_RATIO 200

/* The header's two bytes for the way of journalling. */
enum {
    JOURNAL_ROLLBACK = 1,
    JOURNAL_WAL = 2,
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

static bool check_header(struct database *database, const char *path, const uint8_t *header,
                         uint64_t size, struct error *error)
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
    database->reader = readers[format];
    if (database->reader == NULL)
        return not_a_snapshot(path, "it has no format version", error);

    uint64_t page_size = big_endian(header + HEADER_PAGE_SIZE, 2);
    if (page_size == 1)
        page_size = 64 * KIB;
    if (size < page_size * big_endian(header + HEADER_PAGE_COUNT, 4))
        return truncated(path, size, error);
    return true;
}

static const char *choose_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    if (file_can_create_in(directory))
        return directory;
    bool is_tmp_good = file_is_on_disk("/tmp") && file_can_create_in("/tmp");
    return is_tmp_good || !file_can_create_in("/var/tmp") ? "/tmp" : "/var/tmp";
}

/* SQLite can't open a database in memory that is in WAL mode, so our copy is taken out of that. */
static bool map_unpacked(struct database *database, const char *path, int fd, uint64_t size,
                         struct error *error)
{
    static const uint8_t journal[] = {JOURNAL_ROLLBACK, JOURNAL_ROLLBACK};
    void *bytes = file_write_at(fd, journal, sizeof journal, HEADER_JOURNAL)
                      ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return error_system(error, errno, "can't read %s", path);
    database->unpacked = bytes;
    database->unpacked_size = size;
    return true;
}

/* A program that has put the file in WAL mode keeps its changes in a log beside it, until it closes
 * the file. Some of them may be in the file already, which then makes no sense alone. */
static bool find_log(const char *path, bool *has_log, struct error *error)
{
    char real_path[PATH_MAX];
    AUTO_TEXT log = {0};
    text_printf(&log, "%s-wal", realpath(path, real_path) != NULL ? real_path : path);
    struct stat status;
    *has_log = stat(text_string(&log), &status) == 0 && status.st_size > 0;
    if (!*has_log || (S_ISREG(status.st_mode) && access(text_string(&log), R_OK) == 0))
        return true;
    (void)error_set(error, "%s is in WAL mode, and its log %s can't be read", path,
                    text_string(&log));
    return error_remedy(error,
                        "Close the program that has it open, or get the right to read both.");
}

static bool check_contents(struct database *database, const char *path, int fd, uint64_t *size,
                           struct error *error)
{
    const struct unpack_request request = {
        path, sqlite_magic, {choose_temporary_directory()}, UINT64_MAX, MOST_RATIO};
    AUTO_FD unpacked = -1;
    if (!unpack_file(fd, &request, &unpacked, error))
        return false;
    int plain = unpacked >= 0 ? unpacked : fd;
    struct stat status;
    uint8_t header[HEADER_LENGTH] = {0};
    if (fstat(plain, &status) != 0 ||
        !file_read_at(plain, header, MIN((size_t)status.st_size, sizeof header), 0))
        return error_system(error, errno, "can't read %s", path);
    *size = (uint64_t)status.st_size;
    if (!check_header(database, path, header, *size, error))
        return false;
    if (unpacked >= 0)
        return map_unpacked(database, path, unpacked, *size, error);
    return header[HEADER_JOURNAL] != JOURNAL_WAL || find_log(path, &database->has_log, error);
}

/* SQLite's own messages can't tell these cases apart, and it would wait for ever on a pipe. */
static bool check_file(struct database *database, const char *path, uint64_t *size,
                       struct error *error)
{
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
    database->device = status.st_dev;
    database->inode = status.st_ino;
    return check_contents(database, path, fd, size, error);
}

static bool open_connection(struct database *database, const char *path, struct error *error)
{
    /* Only a URI can say "immutable", which keeps SQLite from locks and journals. The "./" keeps
     * a file called ":memory:" a file. */
    AUTO_TEXT uri = {0};
    text_append(&uri, path[0] == '/' ? "file:" : "file:./");
    for (const unsigned char *at = (const unsigned char *)path; *at != '\0'; at++)
        text_printf(&uri, isalnum(*at) ? "%c" : "%%%02x", *at);
    text_append(&uri, database->has_log ? "?vfs=unix-none" : "?immutable=1");

    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int64_t size = (int64_t)database->unpacked_size;
    if (sqlite3_open_v2(size > 0 ? ":memory:" : text_string(&uri), &database->connection, flags,
                        NULL) != SQLITE_OK ||
        (size > 0 && sqlite3_deserialize(database->connection, "main", database->unpacked, size,
                                         size, SQLITE_DESERIALIZE_READONLY) != SQLITE_OK))
        return error_set(error, "can't open %s: %s", path, sqlite3_errmsg(database->connection));
    sqlite3 *connection = database->connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    /* A log is read without locks, with its index in our memory instead of a third file, and is
     * left as it is. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (database->has_log)
        sqlite3_exec(connection, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, (int)(64 * MIB));
    sqlite3_exec(connection, "PRAGMA cell_size_check = ON; PRAGMA query_only = ON", NULL, NULL,
                 NULL);
    return true;
}

bool database_connect(struct database *database, const char *path, uint64_t *size,
                      struct error *error)
{
    return check_file(database, path, size, error) && open_connection(database, path, error);
}
