/* What the allocators' own records in an image say: which blocks are in use, and which allocator
 * holds each page. The records are found by their looks, with no symbols. */
#ifndef DUMPER_ALLOCATORS_BLOCKS_H
#define DUMPER_ALLOCATORS_BLOCKS_H

#include "dumper/allocators/allocator.h"
#include "dumper/image/address_set.h"

/* A run of blocks of one size, such as a pool of pymalloc's or a page of mimalloc's. */
struct pool {
    const struct allocator *allocator;
    struct range range;
    uint64_t block_size;
    uint32_t used;
    uint32_t capacity;
    /* Neighbours with the same number go back to the system only together. */
    uint32_t arena;
    bool without_objects; /* its allocator keeps objects and other blocks apart */
};

/* What one allocator has, or one copy of it. The bytes count whether or not they are resident. */
struct allocator_usage {
    const struct allocator *allocator;
    bool is_copy;              /* of an allocator that any library may have one of */
    const struct binary *home; /* the library or program that has the copy, or NULL */
    uint64_t blocks;           /* in use */
    uint64_t in_use;           /* their bytes, with the overhead */
    uint64_t cached; /* free, but in a thread's cache, which the allocator takes for in use */
    uint64_t held;
    uint64_t miscounted_pools; /* in which more blocks seem to be in use than they count */
};

struct blocks {
    const struct image *image;
    VEC(struct allocator_usage) usage; /* of each that suits the build, then of the copies */
    struct address_set starts;         /* of the blocks in use */
    /* The blocks in use that `starts` can't have, as their first page is no data: it was never
     * written, though later ones may be. They are sorted, and don't overlap. */
    vec_range unanchored;
    VEC(struct pool) pools; /* in the order found; empty ones too */
    /* By data page: one more than an index in `usage`, and in `pools`; or 0. */
    uint8_t *usage_of_page;
    uint32_t *pool_of_page;
    bool has_debug_prefixes; /* Python's debug hooks are on; set by the census */
};

/* `allocators` is allocator_table, but in tests. Damaged records cost blocks, and never fail. */
void blocks_find(struct blocks *blocks, const struct image *image, const struct layout *layout,
                 const struct allocator *const *allocators);
void blocks_free(struct blocks *blocks);

/* A block in use. */
struct block {
    const struct allocator *allocator;
    const struct pool *pool; /* NULL if it stands alone */
    uint64_t size;           /* what its user can use */
};

/* The block at an address that is known to be in `starts`. */
static inline struct block blocks_get(const struct blocks *blocks, uint64_t start)
{
    uint32_t page = image_page(blocks->image, start);
    if (blocks->pool_of_page[page] != 0) {
        const struct pool *pool = &blocks->pools.items[blocks->pool_of_page[page] - 1];
        return (struct block){pool->allocator, pool, pool->block_size};
    }
    const struct allocator *allocator =
        blocks->usage.items[blocks->usage_of_page[page] - 1].allocator;
    return (struct block){allocator, NULL, allocator->usable_size(blocks->image, start)};
}

/* The usable size of the block in use that starts at the address, or 0 if none does. */
uint64_t blocks_size_at(const struct blocks *blocks, uint64_t address);
/* The allocator that holds the address's page, or NULL if none does or the page is no data. */
const struct allocator *blocks_allocator_at(const struct blocks *blocks, uint64_t address);
/* The sum for the allocators of one role, but for the copies that libraries keep to themselves. Its
 * `allocator` is the one that has most in use, or NULL if none holds anything. */
struct allocator_usage blocks_usage(const struct blocks *blocks, enum allocator_role role);

struct process_malloc {
    const char *name; /* may be "unknown" */
    bool is_read;     /* its blocks are among these */
};

/* Which malloc serves the process. */
struct process_malloc blocks_identify_malloc(const struct blocks *blocks);

#endif
