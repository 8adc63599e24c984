/* The rows of the tables and indexes that grow with the heap. Any thread may write any of them. */
#ifndef SCHEMA_WRITER_LARGE_H
#define SCHEMA_WRITER_LARGE_H

#include "schema/btree.h"
#include "schema/excerpt.h"

struct bulk_source {
    const struct heap *heap;
    struct excerpt excerpt; /* of a brief snapshot; otherwise it has no arrays */
    /* The strings that are labels, the commonest first: their ids in the file count from 1 in that
     * order, so that most take one byte. The other strings are in the rows that use them. */
    vec_u64 labels;      /* a string in the low half */
    uint32_t *label_ids; /* by string */
    vec_u32 by_dominator;
};

/* A range of the items that a table's rows are made from, such as objects or references. */
struct bulk_rows {
    uint32_t start;
    uint32_t end;
};

enum bulk_flag {
    BULK_INDEX = 1,     /* or a table WITHOUT ROWID */
    BULK_DIVISIBLE = 2, /* each item is one row, so that it can be written in parts */
};

struct bulk_table {
    const char *name;
    unsigned flags;
    size_t items;
    void (*write)(const struct bulk_source *source, struct bulk_rows rows, struct btree *tree);
};

typedef VEC(struct bulk_table) vec_bulk_table;

/* The heap is borrowed. */
void bulk_source_open(struct bulk_source *source, const struct heap *heap);
void bulk_source_free(struct bulk_source *source);

/* Appends all tables but one. Those that can't be divided come first, so that none is left to one
 * worker at the end. */
void bulk_list_tables(const struct bulk_source *source, vec_bulk_table *tables);
/* The last needs the objects in another order. They can be sorted while the rest is written. */
void bulk_source_sort(struct bulk_source *source);
struct bulk_table bulk_sorted_table(const struct bulk_source *source);

#endif
