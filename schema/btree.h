/* Bulk loading: writing a table or an index of an SQLite database as b-tree pages, in the
 * documented file format, from rows that are already in order. It is many times faster than
 * inserting them. */
#ifndef SCHEMA_BTREE_H
#define SCHEMA_BTREE_H

#include <stdatomic.h>

#include "common/vec.h"

#define BTREE_PAGE_BYTES 4096
#define BTREE_MAX_COLUMNS 15
/* In a row of integers, this stands for NULL. */
#define BTREE_NULL INT64_MIN

/* A database that the library has made, with empty tables. Trees of one file may be written by
 * different threads. */
struct btree_file {
    int fd;
    /* The same file, past the page cache, or -1. Cached pages would count against a memory limit
     * that the target may share, and would all have to be written at the final sync. */
    int direct_fd;
    _Atomic uint64_t pages; /* written or reserved */
    _Atomic int code;       /* the first failure, as an errno value */
};

/* One level of a tree, while it is being written. */
struct btree_level {
    uint8_t kind; /* of its pages */
    uint8_t *block;
    uint8_t *batch;   /* in the block, aligned for direct writes */
    uint32_t batched; /* finished pages in it; the page after them is being filled */
    uint32_t cells;
    uint32_t content; /* where the cells start in that page */
    uint32_t last_length;
    vec_u32 children;        /* the pages written */
    VEC(uint8_t) separators; /* between them: a length and a key, each */
};

struct btree {
    struct btree_file *file;
    uint32_t root;
    struct btree_level leaves;
    int64_t last_rowid;
};

/* Starts from a database's bytes, whose page size must be BTREE_PAGE_BYTES. */
void btree_file_start(struct btree_file *file, int fd, const void *database, uint64_t length);
/* Returns 0, or the errno value of the first write that failed. */
int btree_file_finish(struct btree_file *file);

/* `root` is the empty table's or index's root page. A WITHOUT ROWID table is an index. */
void btree_start(struct btree *tree, struct btree_file *file, uint32_t root, bool is_index);
/* A table's INTEGER PRIMARY KEY column must be NULL. NULLs at the end of a row take no space. */
void btree_add_row(struct btree *tree, int64_t rowid, const int64_t *columns, size_t count);
/* An index's entry has its columns, and then the rowid or the rest of the primary key. */
void btree_add_entry(struct btree *tree, const int64_t *columns, size_t count);
/* Rows of two columns: the rowid, and a text or a real. */
void btree_add_text(struct btree *tree, int64_t rowid, const char *text, size_t length);
void btree_add_real(struct btree *tree, int64_t rowid, double real);
void btree_finish(struct btree *tree);

#endif
