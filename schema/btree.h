/* Bulk loading: writing a table or an index of an SQLite database as b-tree pages, in the
 * documented file format, from rows that are already in order. It is many times faster than
 * inserting them. */
#ifndef SCHEMA_BTREE_H
#define SCHEMA_BTREE_H

#include <stdatomic.h>

#include "common/vec.h"
#include "schema/record.h"

#define BTREE_PAGE_BYTES 4096
/* What a part takes while it is being written. */
#define BTREE_PART_BYTES (2 * MIB)
#define BTREE_LEAST_CELL 4
/* Room for any cell of integers. */
#define BTREE_MARGIN (2 * VARINT_MAX_BYTES + RECORD_MAX_BYTES + RECORD_OVERRUN)

/* A database that the library has made, with empty tables. Its trees, and their parts, may be
 * written by different threads. */
struct btree_file {
    int fd;
    /* The same file, past the page cache, or -1. Cached pages would count against a memory limit
     * that the target may share, and would all have to be written at the final sync. */
    int direct_fd;
    _Atomic uint64_t pages; /* written or reserved */
    _Atomic int code;       /* the first failure, as an errno value */
};

/* Pages of one level that have been written, in order. */
struct btree_pages {
    vec_u32 numbers;
    VEC(uint8_t) separators; /* between them: a length and a key, each */
};

/* Neighbouring pages of one level of a tree, while they are being written. */
struct btree {
    struct btree_file *file;
    uint8_t kind;         /* of its pages */
    bool lacks_separator; /* from the part before it */
    uint8_t *block;
    uint8_t *batch;   /* in the block, aligned for direct writes */
    uint32_t batched; /* finished pages in it; the page after them is being filled */
    uint8_t *pointer; /* in that page: where the next cell's goes */
    size_t room;      /* for cells and their pointers */
    size_t last_length;
    int64_t last_rowid;
    struct btree_pages written;
    /* The cells of that page. A new one is made in its place, and may turn out to be in the margin.
     */
    uint8_t *content;
    uint8_t cells[BTREE_MARGIN + BTREE_PAGE_BYTES];
};

/* Starts from a database's bytes, whose page size must be BTREE_PAGE_BYTES. */
void btree_file_start(struct btree_file *file, int fd, const void *database, uint64_t length);
/* Returns 0, or the errno value of the first write that failed. */
int btree_file_finish(struct btree_file *file);

/* Starts a tree, or the first of its parts. A WITHOUT ROWID table is an index. */
void btree_start(struct btree *tree, struct btree_file *file, bool is_index);
/* Starts a part that follows another. Each of the parts of a tree must get two rows or more. */
void btree_start_later_part(struct btree *tree, struct btree_file *file, bool is_index);
/* Ends a tree that has one part. `root` is the empty table's or index's root page. */
void btree_finish(struct btree *tree, uint32_t root);
/* A tree that has more is ended by joining what this returns for each, which frees those. */
struct btree_pages btree_finish_part(struct btree *tree);
void btree_join(struct btree_file *file, bool is_index, struct btree_pages *parts, size_t count,
                uint32_t root);

/* Rows of two columns: the rowid, and a text or a real. */
void btree_add_text(struct btree *tree, int64_t rowid, const char *text, size_t length);
void btree_add_real(struct btree *tree, int64_t rowid, double real);

/* For the functions below: these add the cell that has been made just before `content`. */
void btree_move_cell(struct btree *tree, const uint8_t *cell);

static inline void btree_point_to_cell(struct btree *tree, uint8_t *cell)
{
    size_t length = (size_t)(tree->content - cell);
    uint16_t offset = __builtin_bswap16((uint16_t)(cell - tree->cells - BTREE_MARGIN));
    tree->content = cell;
    tree->room -= length + 2;
    tree->last_length = length;
    tree->pointer = mempcpy(tree->pointer, &offset, sizeof offset);
}

static inline void btree_keep_cell(struct btree *tree, uint8_t *cell)
{
    size_t length = (size_t)(tree->content - cell);
    if (length < BTREE_LEAST_CELL || length + 2 > tree->room)
        btree_move_cell(tree, cell);
    else
        btree_point_to_cell(tree, cell);
}

/* A table's INTEGER PRIMARY KEY column must be NULL. */
static ALWAYS_INLINE void btree_add_row(struct btree *tree, int64_t rowid, const int64_t *columns,
                                        size_t count)
{
    uint8_t *end = tree->content;
    uint8_t *record = record_put(end, columns, count);
    btree_keep_cell(tree, record_put_varint(record_put_varint(record, (uint64_t)rowid),
                                            (uint64_t)(end - record)));
    tree->last_rowid = rowid;
}

/* An index's entry has its columns, and then the rowid or the rest of the primary key. */
static ALWAYS_INLINE void btree_add_entry(struct btree *tree, const int64_t *columns, size_t count)
{
    uint8_t *end = tree->content;
    uint8_t *record = record_put(end, columns, count);
    btree_keep_cell(tree, record_put_varint(record, (uint64_t)(end - record)));
}

#endif
