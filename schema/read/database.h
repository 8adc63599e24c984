/* What the files of this folder share, and nothing outside it includes: the connection, queries on
 * it, and what differs between formats. */
#ifndef SCHEMA_READ_DATABASE_H
#define SCHEMA_READ_DATABASE_H

#include <sqlite3.h>
#include <sys/types.h>

#include "common/intern.h"
#include "schema/read/objects.h"

/* How one format is read. Statements that are the same in all are where they are used. */
struct format_reader {
    const char *schema_sql; /* the file must have these tables */
    bool has_shares;        /* and the tables of owners that are no objects */
    bool has_mentions;
    /* The statements below, as this format has them. */
    const char *select_totals;
    const char *select_holders;
    const char *select_waste;
    const char *select_survivors;
    /* These give an id in the snapshot's routes; NONE only after a failure. */
    uint32_t (*holder_route)(struct query *query, int column);
    uint32_t (*root_route)(struct snapshot *snapshot, int64_t label);
};

extern const struct format_reader format1_reader, format2_reader;

/* The holders with ids from ?1 to ?2. `route` is the column that holder_route reads, and `later`
 * those that format 1 lacks. */
#define SELECT_HOLDERS(route, later)                                                               \
    "SELECT h.id, h.parent, " route ", t.name, h.flags, h.count, h.size, h.retained, h.native, "   \
    "h.entries, coalesce(h.form, -1), h.folded, h.example, d.name, d.file, d.line, "               \
    "NULL, h.file, h.line, t.file, " later                                                         \
    " FROM holder AS h LEFT JOIN type AS t ON t.id = h.type "                                      \
    "LEFT JOIN detail AS d ON d.id = h.detail WHERE h.id BETWEEN ?1 AND ?2 ORDER BY h.id"

/* The native bytes `n` of an object `o`, and what it is ranked by. */
#define JOIN_NATIVE "LEFT JOIN object_native AS n ON n.id = o.id "
#define WEIGHT "o.retained + coalesce(n.retained, 0)"

/* Those of the grouping ?1, in the order ?2 of enum total_order. */
#define SELECT_TOTALS(native_retained)                                                             \
    "SELECT name, count, size, retained, native, " native_retained " FROM total "                  \
    "WHERE grouping = ?1 ORDER BY CASE ?2 WHEN 1 THEN count WHEN 2 THEN size "                     \
    "WHEN 3 THEN retained WHEN 4 THEN native WHEN 5 THEN size + native "                           \
    "WHEN 6 THEN retained + " native_retained " END DESC, name"

/* In these, `join` makes the text of the holder `h`'s pattern a column called `path`. */
#define SELECT_WASTE(join)                                                                         \
    "SELECT w.kind, t.name, path, h.flags, sum(w.count), sum(w.wasted), min(w.example) "           \
    "FROM waste AS w LEFT JOIN holder AS h ON h.id = w.holder " join                               \
    " LEFT JOIN type AS t ON t.id = w.type GROUP BY 1, 3, 2 ORDER BY 6 DESC, 3"
#define SELECT_SURVIVORS(join)                                                                     \
    "SELECT t.name, path, sum(s.count), sum(s.size), sum(s.pinned) FROM survivor AS s "            \
    "LEFT JOIN holder AS h ON h.id = s.holder " join                                               \
    " LEFT JOIN type AS t ON t.id = s.type GROUP BY 2, 1 ORDER BY 5 DESC"

struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
    bool in_use;
};

struct database {
    sqlite3 *connection;
    void *unpacked; /* the contents of a compressed file, mapped; otherwise NULL */
    size_t unpacked_size;
    dev_t device; /* of the file that was opened */
    ino_t inode;
    bool has_log; /* it is in WAL mode, and has changes beside it */
    const struct format_reader *reader;
    /* The snapshot's routes for the file's: format 1's by a string's id, and later ones in order.
     */
    struct map guessed_routes;
    vec_u32 routes;
    /* What snapshot_dict_owner has found. It is asked for each
     * entry of a module's globals, and can read a reference from each of its functions. */
    struct map dict_owners;
    bool has_failure;
    struct error failure;
    VEC(struct cached_statement) statements;
    struct intern_table kept_ids;
    VEC(char *) kept;
};

/* Checks that the file is a snapshot, and opens it. Sets the connection and `reader`, and gives the
 * unpacked file's size. */
bool database_connect(struct database *database, const char *path, uint64_t *size,
                      struct error *error);
/* Leaves the failure that the file can't be read, unless there is one already. */
void database_unreadable(struct snapshot *snapshot, const char *why);
/* Returns a copy that lasts as long as the database. */
const char *database_keep(struct database *database, const char *string);

/* No address space is bigger. */
#define MAX_AMOUNT ((int64_t)1 << 57)
#define AMOUNT_OUT_OF_RANGE "a size or a count is out of range"
#define ID_OUT_OF_RANGE "an object's id is out of range"

#define AUTO_QUERY AUTO_CURSOR struct query

/* `sql` must be a string constant: statements are prepared once and found again by its address. */
struct query query_open(struct snapshot *snapshot, const char *sql);
/* The same, with integers for the parameters ?1, ?2 and so on. */
#define query_with(snapshot, sql, ...)                                                             \
    query_with_integers(snapshot, sql, (const int64_t[]){__VA_ARGS__},                             \
                        COUNT_OF(((const int64_t[]){__VA_ARGS__})))
struct query query_with_integers(struct snapshot *snapshot, const char *sql, const int64_t *values,
                                 size_t count);
/* Binds a copy of the text. */
void query_bind_text(struct query *query, int parameter, const char *text);
/* Moves to the next row, or returns false. */
bool query_next(struct query *query);
/* Leaves a failure in the snapshot, and ends the query. */
void query_damaged(struct query *query, const char *what);

/* Columns of the current row. NULL reads as 0 or "". An impossible value calls query_damaged. */
bool query_is_null(const struct query *query, int column);
int64_t query_integer(const struct query *query, int column);
/* A size or a count. */
int64_t query_amount(struct query *query, int column);
/* An object's id, which the second allows to be NULL. They give NONE for that, and for damage. */
uint32_t query_object(struct query *query, int column);
uint32_t query_object_if_any(struct query *query, int column);
/* A holder's place in the list of all, or NONE. */
uint32_t query_holder(const struct query *query, int column);
/* Good until the next row. */
const char *query_text(const struct query *query, int column);
/* The same, but good until the snapshot is closed. */
const char *query_kept(const struct query *query, int column);
/* The columns name, file and line. */
struct detail_row query_detail(const struct query *query, int column);

#endif
