/* The blocks that threads' C variables lead to, and that may be a container's table. */
#ifndef DUMPER_DISCOVER_TABLES_H
#define DUMPER_DISCOVER_TABLES_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/inventory.h"

/* A block that is no object's, nor the arguments of a call. */
struct table {
    uint64_t address;
    uint64_t slots; /* the words from there to the block's end */
    uint64_t run;   /* how many of the first of those are objects */
    /* A sort with a key has both, side by side in its record of the first sorted run. */
    bool is_keys;
    bool is_values;
};

typedef VEC(struct table) vec_table;

/* Fills an empty list with the tables of the threads that have a pointer to the container. With 0
 * for that, it takes those of all threads, and of the containers that they are freeing. */
void tables_find(const struct inventory *inventory, const struct blocks *blocks, uint64_t container,
                 vec_table *tables);

/* Where a list, dict or set has its items; 0 for any other object. */
uint64_t table_of(const struct python *python, uint64_t object, const struct type *type);

#endif
