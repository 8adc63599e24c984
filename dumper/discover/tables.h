/* The blocks that a thread's C variables lead to, and that may be a container's table. */
#ifndef DUMPER_DISCOVER_TABLES_H
#define DUMPER_DISCOVER_TABLES_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/inventory.h"

/* A block that is no object's. */
struct table {
    uint64_t address;
    uint64_t slots; /* the words from there to the block's end */
    uint64_t run;   /* how many of the first of those are objects */
    /* A sort with a key has both, side by side in its record of the first sorted run. */
    bool is_keys;
    bool is_values;
};

typedef VEC(struct table) vec_table;

/* These append each table once, up to a few hundred. The first takes those of every thread that has
 * a pointer to the container. */
void tables_find(const struct inventory *inventory, const struct blocks *blocks, uint64_t container,
                 vec_table *tables);
/* This one includes the tables of the containers that the thread is freeing. */
void tables_of_thread(const struct inventory *inventory, const struct blocks *blocks,
                      const struct thread_registers *thread, vec_table *tables);

/* Where a list, dict or set has its items; 0 for any other object. */
uint64_t table_of(const struct python *python, uint64_t object, const struct type *type);

#endif
