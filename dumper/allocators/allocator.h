/* The interface that each allocator has: one struct, in a file of its own, and a row in the table
 * of allocator.c. Nothing outside this folder knows one allocator from another but by these
 * members. */
#ifndef DUMPER_ALLOCATORS_ALLOCATOR_H
#define DUMPER_ALLOCATORS_ALLOCATOR_H

#include "dumper/cpython/layout/layout.h"
#include "dumper/image/image.h"
#include "schema/category.h"

struct block_reader;

enum allocator_role {
    ALLOCATOR_PYTHON, /* Python's own, whose pools a snapshot describes */
    ALLOCATOR_MALLOC, /* what C code gets its memory from */
};

struct allocator {
    const char *name;
    enum allocator_role role;
    /* Where the ledger has its blocks that are no object's, and the rest of what it holds. */
    enum category in_use;
    enum category free;
    uint64_t overhead; /* the bytes before each block that are in use with it */

    /* Whether a build of Python can have it. NULL if any can. */
    bool (*suits)(const struct layout *layout);
    /* Called before any page is offered, for records that lie apart from their memory, which would
     * else be offered to the others first. May be NULL. */
    void (*begin)(const struct block_reader *reader);
    /* Looks at a page that no allocator holds so far. If one of its structures starts there, it
     * records that, with the functions of block_reader.h. May be NULL. */
    void (*read)(const struct block_reader *reader, uint64_t page);
    /* Called after the last page, to follow records that lead from one to another. May be NULL. */
    void (*finish)(const struct block_reader *reader);
    /* The usable size of a block that it has recorded outside a pool. NULL if there are none. */
    uint64_t (*usable_size)(const struct image *image, uint64_t block);
};

/* In the order in which they are offered a page. It ends with NULL. */
extern const struct allocator *const allocator_table[];

struct malloc_library {
    const char *name;
    const struct binary *binary;
};

/* A loaded library that is a malloc, whether or not the table has it. Both are NULL if none is. */
struct malloc_library allocator_find_library(const struct source *source);

#endif
