/* How an allocator records what it finds. That is the memory which it holds, and the pools and
 * blocks in that, in any order. The memory need not be where the record of it is. */
#ifndef DUMPER_ALLOCATORS_BLOCK_READER_H
#define DUMPER_ALLOCATORS_BLOCK_READER_H

#include "dumper/allocators/blocks.h"

/* One allocator's hand on the blocks. */
struct block_reader {
    const struct image *image;
    const struct layout *layout;
    struct blocks *blocks;
    uint8_t index; /* in blocks->usage */
};

/* The hand of the allocator's copy in a library or program, which is NULL if that isn't known. */
struct block_reader block_reader_of_copy(const struct block_reader *reader,
                                         const struct binary *home);

/* Makes the range's pages the allocator's, but for those that another holds already. They are not
 * offered to any allocator again, so data in them that looks like a header is not read. */
void block_reader_hold(const struct block_reader *reader, struct range range);

/* Adds a block in use that is in no pool. One in another allocator's page is passed over. */
void block_reader_add(const struct block_reader *reader, uint64_t start, uint64_t usable_size);

/* The usable size of such a block, or 0 if this allocator has added none at the address. */
uint64_t block_reader_size(const struct block_reader *reader, uint64_t start);
/* Takes such a block back, as it has turned out to be free. */
void block_reader_remove(const struct block_reader *reader, uint64_t start);
/* Counts the bytes of a free block that a thread keeps for itself. */
void block_reader_count_cached(const struct block_reader *reader, uint64_t bytes);

/* The blocks of a pool that have ever been handed out, and what tells which of them are free. */
struct pool_blocks {
    uint64_t first;
    uint64_t count;
    const uint64_t *free_lists; /* each block on one starts with the next's address, or 0 */
    size_t list_count;
    uint64_t used;         /* by the pool's own count, which may include some that are on a list */
    uint64_t free_bitmap;  /* the address of a bit for each block, or 0 */
    const vec_u64 *cached; /* sorted addresses in blocks that threads' caches have, or NULL */
};

/* Adds a pool, with its `allocator` and `used` filled in, and the blocks that aren't free. One
 * that overlaps another pool, or another allocator's pages, is passed over. */
void block_reader_add_pool(const struct block_reader *reader, struct pool pool,
                           struct pool_blocks handed_out);

#endif
