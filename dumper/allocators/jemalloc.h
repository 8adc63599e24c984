/* What the parts of the reader of jemalloc share. jemalloc.c finds the copies and records their
 * blocks, jemalloc_extents.c reads the records of extents, and jemalloc_caches.c threads' caches.
 *
 * An extent is a run of pages: one large block, a slab of small ones, or free. Nothing in it tells
 * which. Its record does, and is in a base block, as is nearly all else that jemalloc knows. */
#ifndef DUMPER_ALLOCATORS_JEMALLOC_H
#define DUMPER_ALLOCATORS_JEMALLOC_H

#include "dumper/allocators/block_reader.h"

/* A base block starts with its size, the block before it, and a record of its unused end. */
#define BASE_PREVIOUS WORD
#define BASE_RECORD (2 * WORD)
/* A record starts with bits, an address and a size. */
#define RECORD_ADDRESS WORD
#define RECORD_SIZE (2 * WORD)
#define RECORD_ALIGNMENT 64

/* How a copy was built. */
struct jemalloc_format {
    bool is_before_5_3;
    unsigned quantum; /* the step between the smallest size classes */
};

struct jemalloc_copy {
    const struct binary *home; /* or NULL */
    struct jemalloc_format format;
    vec_range bases; /* sorted */
};

struct jemalloc_extent {
    struct range range;
    uint64_t first; /* block, which in a large extent is a random way into the first page */
    uint64_t block_size;
    uint32_t count; /* of blocks; 0 in a free extent */
    uint32_t used;
    uint64_t free_bitmap; /* the address of a slab's, or 0 */
};

typedef VEC(struct jemalloc_extent) vec_jemalloc_extent;

/* Tells the format from the bits of a base block's own record. Returns false if they aren't such.
 */
bool jemalloc_read_format(uint64_t bits, struct jemalloc_format *format);

/* Fills an empty array with the copy's extents, which are sorted and don't overlap. */
void jemalloc_find_extents(const struct image *image, const struct jemalloc_copy *copy,
                           vec_jemalloc_extent *extents);

/* Fills an empty array with sorted addresses: of the blocks in the threads' caches, and one in each
 * block that a cache itself takes. jemalloc's records have all of these as in use. */
void jemalloc_find_cached(const struct block_reader *reader, const struct jemalloc_copy *copy,
                          vec_u64 *cached);

#endif
