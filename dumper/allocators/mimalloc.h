/* What the parts of the reader of mimalloc share. In every release a "page" is a run of blocks of
 * one size, with a record that has its free lists: mimalloc_pages.c. Releases 1 and 2 cut pages out
 * of aligned segments: mimalloc_segments.c. Release 3 cuts them out of arenas: mimalloc_arenas.c.
 * mimalloc_copies.c tells whose a segment is, and by which layout to read it.
 *
 * All are found by their alignment rather than through the threads' heaps, so those that exited
 * threads have abandoned are read like any other. Any offset in a layout may be ABSENT, where its
 * comment says so. */
#ifndef DUMPER_ALLOCATORS_MIMALLOC_H
#define DUMPER_ALLOCATORS_MIMALLOC_H

#include "dumper/allocators/block_reader.h"

#define SLICE_BYTES (64 * KIB)

/* Where a page's blocks start. Before that was recorded, small ones started a little way in, so
 * that pages don't all compete for the same cache lines. */
enum first_block {
    FIRST_AT_POINTER,      /* the field `start` has the address */
    FIRST_AT_WORDS,        /* it has the number of words from the record */
    FIRST_AT_MULTIPLE,     /* 1.x: in the first page of a segment, at a multiple of the size */
    FIRST_AFTER_128_BYTES, /* 2.0.3 */
    FIRST_AFTER_384_BYTES, /* 2.0.9 */
    FIRST_AFTER_BLOCKS,    /* 2.1.0: after one block's room, or three */
};

/* Offsets in a page's record. */
struct page_layout {
    int64_t bytes;
    int64_t capacity; /* the blocks handed out so far; the number that fit comes next */
    int64_t used;
    int64_t block_size; /* of 32 bits, if `start` is ABSENT */
    int64_t start;
    int64_t free;
    int64_t local_free;
    int64_t thread_free;
    int64_t heap;    /* or ABSENT */
    int64_t tag_bit; /* or ABSENT */
};

struct mimalloc_page {
    uint64_t record;
    struct range range;
    uint64_t first;
    uint64_t block_size;
    uint16_t used;
    uint16_t capacity;
    uint16_t reserved; /* how many blocks it says that fit */
};

typedef VEC(struct mimalloc_page) vec_mimalloc_page;

/* Returns false if the record doesn't suit the range. `used` is set even so. */
bool mimalloc_read_page(const struct image *image, const struct page_layout *layout,
                        enum first_block rule, uint64_t record, struct range range,
                        struct mimalloc_page *page);
/* Whether the number of blocks that fit, and the first of each list, are as `first` implies. */
bool mimalloc_page_agrees(const struct image *image, const struct page_layout *layout,
                          const struct mimalloc_page *page);
/* `cached` is as in struct pool_blocks. */
void mimalloc_add_page(const struct block_reader *reader, const struct page_layout *layout,
                       const struct mimalloc_page *page, const vec_u64 *cached);

/* Offsets in a segment's header. */
struct segment_layout {
    int64_t alignment;
    int64_t size;        /* in bytes; or ABSENT */
    int64_t slice_total; /* ABSENT in 1.x, whose pages in one segment are all of one size */
    int64_t page_shift;  /* ABSENT in 2.x */
    int64_t info;        /* the header's length, in slices or else in bytes */
    int64_t entries;     /* the number of records */
    int64_t records;
    int64_t cookie; /* these two are not known of CPython's copy */
    int64_t thread;
    enum first_block first;
    const struct page_layout *page;
};

struct segment {
    struct range range;
    uint64_t misfits; /* records that are in use and make no sense */
};

/* Returns false if no segment starts at the address. Else `pages` is set to those in use. */
bool mimalloc_read_segment(const struct image *image, const struct segment_layout *layout,
                           uint64_t address, struct segment *segment, vec_mimalloc_page *pages);

/* These record all but CPython's copy: those that have segments, and those that don't. */
void mimalloc_read_copies(const struct block_reader *reader);
void mimalloc_read_arenas(const struct block_reader *reader);

#endif
