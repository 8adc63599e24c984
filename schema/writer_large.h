/* The rows of the tables and indexes that grow with the heap. Any thread may write any of them. */
#ifndef SCHEMA_WRITER_LARGE_H
#define SCHEMA_WRITER_LARGE_H

#include "schema/btree.h"
#include "schema/excerpt.h"

struct large_source {
    const struct heap *heap;
    struct excerpt excerpt; /* of a brief snapshot; otherwise it has no arrays */
    /* The strings that are labels, the commonest first: their ids in the file count from 1 in that
     * order, so that most take one byte. The other strings are in the rows that use them. */
    vec_u64 labels;      /* a string in the low half */
    uint32_t *label_ids; /* by string */
    vec_u32 by_dominator;
};

/* A range of the items that a table's rows are made from, such as objects or references. */
struct large_rows {
    uint32_t start;
    uint32_t end;
};

enum large_flag {
    LARGE_INDEX = 1,     /* or a table WITHOUT ROWID */
    LARGE_DIVISIBLE = 2, /* each item is one row, so that it can be written in parts */
};

struct large_table {
    const char *name;
    unsigned flags;
    size_t items;
    void (*write)(const struct large_source *source, struct large_rows rows, struct btree *tree);
};

typedef VEC(struct large_table) vec_large_table;

/* The heap is borrowed. */
void large_source_open(struct large_source *source, const struct heap *heap);
void large_source_free(struct large_source *source);

/* Appends all tables but one. Those that can't be divided come first, so that none is left to one
 * worker at the end. */
void large_list_tables(const struct large_source *source, vec_large_table *tables);
/* The last needs the objects in another order. They can be sorted while the rest is written. */
void large_source_sort(struct large_source *source);
struct large_table large_sorted_table(const struct large_source *source);

#endif
