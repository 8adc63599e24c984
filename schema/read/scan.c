#include "schema/read/scan.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "common/file.h"
#include "schema/read/database.h"
#include "schema/read/pages.h"

/* Each takes half a megabyte, and with more the steps that are serial set the time. */
#define MOST_WORKERS 8

enum table {
    TABLE_OBJECT,
    TABLE_EDGE,
    TABLE_ROOT,
    TABLE_COUNT,
};

/* Their columns are in the same places in every format. */
static const struct {
    const char *name;
    bool has_rowid;
    const char *sql; /* the same rows through SQLite */
} tables[TABLE_COUNT] = {
    [TABLE_OBJECT] = {"object", true, "SELECT * FROM object WHERE id >= ?1 ORDER BY id"},
    [TABLE_EDGE] = {"edge", false, "SELECT * FROM edge WHERE src >= ?1 ORDER BY src, ord"},
    [TABLE_ROOT] = {"root", false, "SELECT * FROM root WHERE object >= ?1 ORDER BY object, ord"},
};

/* The first two are the key of `edge` and of `root`. */
enum edge_column {
    OWNER,
    ORD,
    TARGET,
    FORM,
};

enum object_column {
    ID,
    ADDRESS,
    TYPE,
    SIZE,
    DOMINATOR = 5,
    FLAGS = 8,
    PARENT = 10,
};
_Static_assert(PARENT < PAGES_MOST_COLUMNS, "a layout has the columns that are read");

struct scanner {
    struct snapshot *snapshot;
    bool has_pages; /* otherwise SQLite reads the rows, on one thread */
    struct page_file file;
    uint32_t roots[TABLE_COUNT];
    const char *_Atomic damage;
    _Atomic int code; /* the errno value of a read that failed */
};

struct scan {
    struct scanner *scanner;
    struct scan_part part;
    uint32_t object_count;
    int64_t owner; /* of the row before, or one less than the part's first */
    int64_t ord;
    struct query query;
    struct page_cursor pages;
};

static int64_t read_number(struct snapshot *snapshot, const char *sql, const char *parameter)
{
    AUTO_QUERY query = query_open(snapshot, sql);
    if (parameter != NULL)
        query_bind_text(&query, 1, parameter);
    return query_next(&query) ? query_integer(&query, 0) : 0;
}

/* The file is opened again, as a long series would otherwise need two descriptors for each
 * snapshot. Only SQLite has the right pages if another file has the name by now, or if some are in
 * a log. */
static bool open_file(struct snapshot *snapshot, struct page_file *file)
{
    const struct database *database = snapshot->database;
    struct stat status = {.st_size = (off_t)database->unpacked_size};
    file->bytes = database->unpacked;
    if (file->bytes == NULL) {
        file->fd = open(snapshot->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (database->has_log || file->fd < 0 || fstat(file->fd, &status) != 0 ||
            status.st_dev != database->device || status.st_ino != database->inode)
            return false;
    }
    file->page_size = (uint32_t)read_number(snapshot, "PRAGMA page_size", NULL);
    if (file->page_size == 0)
        return false;
    file->page_count = (uint32_t)MIN(status.st_size / file->page_size, INT32_MAX);
    return true;
}

struct scanner *scanner_open(struct snapshot *snapshot)
{
    struct scanner *scanner = NEW_ARRAY(NULL, struct scanner, 1);
    scanner->snapshot = snapshot;
    scanner->file.fd = -1;
    scanner->has_pages = open_file(snapshot, &scanner->file);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        scanner->roots[i] = (uint32_t)read_number(
            snapshot, "SELECT rootpage FROM sqlite_master WHERE name = ?1 COLLATE NOCASE",
            tables[i].name);
    return scanner;
}

void scanner_damaged(struct scanner *scanner, const char *what)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&scanner->damage, &none, what);
}

bool scanner_close(struct scanner *scanner)
{
    struct snapshot *snapshot = scanner->snapshot;
    if (scanner->code != 0)
        database_unreadable(snapshot, strerror(scanner->code));
    if (scanner->damage != NULL)
        snapshot_damaged(snapshot, scanner->damage);
    file_close(&scanner->file.fd);
    memory_free(scanner);
    return !snapshot->database->has_failure;
}

uint32_t scan_part_count(const struct snapshot *snapshot)
{
    return MAX((snapshot->object_count + SCAN_PART_OBJECTS - 1) / SCAN_PART_OBJECTS, 1);
}

struct scan_part scan_part(const struct snapshot *snapshot, uint32_t number)
{
    uint32_t first = number * SCAN_PART_OBJECTS;
    return (struct scan_part){first, MIN(first + SCAN_PART_OBJECTS, snapshot->object_count)};
}

void scanner_run(struct scanner *scanner, struct scanner *other, pool_task *task, void *context)
{
    cpu_set_t allowed;
    bool is_shared = scanner->has_pages && (other == NULL || other->has_pages) &&
                     sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    struct budget budget = {.limit = UINT64_MAX,
                            .workers = is_shared ? MIN(CPU_COUNT(&allowed), MOST_WORKERS) : 1};
    pool_run(&budget, 0, scan_part_count(scanner->snapshot), task, context);
}

static struct scan *scan_open(struct scanner *scanner, enum table table, struct scan_part part)
{
    struct scan *scan = NEW_ARRAY(NULL, struct scan, 1);
    *scan = (struct scan){scanner, part, scanner->snapshot->object_count,
                          .owner = (int64_t)part.first - 1, .ord = INT64_MAX};
    /* The first part starts before any impossible id, so as to meet it. */
    int64_t key = part.first > 0 ? part.first : PAGES_NULL;
    if (scanner->has_pages)
        pages_open(&scan->pages, &scanner->file, scanner->roots[table], tables[table].has_rowid,
                   key);
    else
        scan->query = query_with(scanner->snapshot, tables[table].sql, key);
    return scan;
}

void scan_close(struct scan **scan)
{
    struct page_cursor *pages = &(*scan)->pages;
    if (pages->code != 0)
        (*scan)->scanner->code = pages->code;
    if (pages->is_malformed)
        scanner_damaged((*scan)->scanner, "a page of its tables is malformed");
    pages_close(pages);
    cursor_close(&(*scan)->query);
    memory_free(*scan);
}

static inline __attribute__((always_inline)) bool next_row(struct scan *scan, int64_t *row,
                                                           uint32_t count)
{
    if (scan->scanner->has_pages)
        return pages_next(&scan->pages, row, count);
    if (!query_next(&scan->query))
        return false;
#pragma GCC unroll 12
    for (int i = 0; i < (int)count; i++)
        row[i] = query_is_null(&scan->query, i) ? PAGES_NULL : query_integer(&scan->query, i);
    return true;
}

/* A page that is malformed is the cause of whatever else is wrong. */
static bool fail(struct scan *scan, const char *what)
{
    if (!scan->pages.is_malformed)
        scanner_damaged(scan->scanner, what);
    return false;
}

static bool is_object(const struct scan *scan, int64_t id)
{
    return (uint64_t)id < scan->object_count;
}

static int64_t zero_if_null(int64_t value)
{
    return value != PAGES_NULL ? value : 0;
}

struct scan *scan_objects(struct scanner *scanner, struct scan_part part)
{
    return scan_open(scanner, TABLE_OBJECT, part);
}

static inline __attribute__((always_inline)) bool
next_object(struct scan *scan, int64_t *row, uint32_t count, struct scanned_object *object)
{
    if (scan->owner + 1 >= scan->part.end)
        return false;
    if (!next_row(scan, row, count) || row[ID] != ++scan->owner)
        return fail(scan, "an object is missing");
    object->id = (uint32_t)row[ID];
    object->flags = (unsigned)row[FLAGS];
    object->address = (uint64_t)zero_if_null(row[ADDRESS]);
    object->type = zero_if_null(row[TYPE]);
    object->size = zero_if_null(row[SIZE]);
    return (uint64_t)object->size <= MAX_AMOUNT || fail(scan, AMOUNT_OUT_OF_RANGE);
}

bool scan_next_plain_object(struct scan *scan, struct scanned_object *object)
{
    int64_t row[FLAGS + 1];
    return next_object(scan, row, COUNT_OF(row), object);
}

bool scan_next_object(struct scan *scan, struct scanned_object *object)
{
    int64_t row[PARENT + 1];
    if (!next_object(scan, row, COUNT_OF(row), object))
        return false;
    int64_t dominator = row[DOMINATOR] != PAGES_NULL ? row[DOMINATOR] : -1;
    int64_t parent = row[PARENT] != PAGES_NULL ? row[PARENT] : dominator;
    object->dominator = (uint32_t)dominator;
    object->parent = (uint32_t)parent;
    return ((dominator == -1 || is_object(scan, dominator)) &&
            (parent == -1 || is_object(scan, parent))) ||
           fail(scan, ID_OUT_OF_RANGE);
}

/* For the tables whose key is an object and a number. */
static inline __attribute__((always_inline)) bool next_owned(struct scan *scan, int64_t *row,
                                                             uint32_t count)
{
    if (!next_row(scan, row, count))
        return false;
    if (!is_object(scan, row[OWNER]))
        return fail(scan, ID_OUT_OF_RANGE);
    if ((row[OWNER] < scan->owner) | ((row[OWNER] == scan->owner) & (row[ORD] <= scan->ord)))
        return fail(scan, "its rows are out of order");
    scan->owner = row[OWNER];
    scan->ord = row[ORD];
    return row[OWNER] < scan->part.end;
}

struct scan *scan_edges(struct scanner *scanner, struct scan_part part)
{
    return scan_open(scanner, TABLE_EDGE, part);
}

bool scan_next_edge(struct scan *scan, struct edge_row *edge)
{
    int64_t row[FORM + 1];
    if (!next_owned(scan, row, COUNT_OF(row)))
        return false;
    *edge = (struct edge_row){(uint32_t)row[OWNER], (uint32_t)row[TARGET], (uint8_t)row[FORM]};
    return is_object(scan, row[TARGET]) || fail(scan, ID_OUT_OF_RANGE);
}

struct scan *scan_roots(struct scanner *scanner, struct scan_part part)
{
    return scan_open(scanner, TABLE_ROOT, part);
}

bool scan_next_root(struct scan *scan, uint32_t *object)
{
    int64_t row[ORD + 1];
    if (!next_owned(scan, row, COUNT_OF(row)))
        return false;
    *object = (uint32_t)row[OWNER];
    return true;
}
