/* The allocators' own records in an image: which blocks are in use, and which memory each allocator
 * holds. They are found by their looks, with no symbols. */
#ifndef DUMPER_ALLOCATORS_BLOCKS_H
#define DUMPER_ALLOCATORS_BLOCKS_H

#include "dumper/cpython/layout/layout.h"
#include "dumper/image/address_set.h"

/* A run of blocks of one size: a pool of pymalloc's, or a page of mimalloc's. */
struct pool {
    struct range range;
    uint64_t block_size;
    uint32_t used;
    uint32_t capacity;
    uint32_t arena;       /* pymalloc's number for its arena */
    bool without_objects; /* mimalloc keeps objects and other blocks apart */
};

struct blocks {
    const struct image *image;
    const struct layout *layout;
    struct address_set starts;
    VEC(struct pool) pools;  /* in address order; empty ones too */
    uint32_t *pool_of_page;  /* by data page: one more than an index in `pools`, or 0 */
    bool has_debug_prefixes; /* Python's debug allocator is on; set by the census */
    vec_range pooled;        /* all memory of pymalloc or mimalloc */
    vec_range malloced;      /* all memory of glibc's malloc */
};

void blocks_find(struct blocks *blocks, const struct image *image, const struct layout *layout);
void blocks_free(struct blocks *blocks);

/* The pool that the address is in, or NULL. */
const struct pool *blocks_pool_at(const struct blocks *blocks, uint64_t address);
/* The usable size of the block in use that starts at the address, or 0 if none does. */
uint64_t blocks_size_at(const struct blocks *blocks, uint64_t address);

/* The rest is for the readers of each allocator. They look at the page at an address, record what
 * starts there, and return where that ends; or 0 if it isn't theirs. */
uint64_t pymalloc_read(struct blocks *blocks, uint64_t address);
uint64_t mimalloc_read(struct blocks *blocks, uint64_t address);
uint64_t glibc_read(struct blocks *blocks, uint64_t address);
uint64_t glibc_usable_size(const struct image *image, uint64_t block);

/* Records a pool and its blocks in use: the `count` from `first` on that no free list has. Returns
 * how many those are, or -1 and records nothing if a list leads outside them. */
int64_t blocks_add_pool(struct blocks *blocks, struct pool pool, uint64_t first, uint64_t count,
                        const uint64_t *free_lists, size_t list_count);

#endif
