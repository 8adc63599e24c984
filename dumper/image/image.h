/* The image: a read-only copy of a process's memory, addressed as the process addressed it. All of
 * the target's memory is read through the accessors here, which are safe with any address and any
 * length. Memory that wasn't captured reads as zeros or fails. */
#ifndef DUMPER_IMAGE_IMAGE_H
#define DUMPER_IMAGE_IMAGE_H

#include <string.h>

#include "dumper/target/registers.h"
#include "dumper/target/source.h"

/* The address space is cut into slots, and those in use are laid side by side in one reserved
 * view. So an address is translated with one table look-up. */
#define IMAGE_SLOT_BITS 28
#define IMAGE_SLOT_BYTES ((uint64_t)1 << IMAGE_SLOT_BITS)
#define IMAGE_SLOT_COUNT ((uint64_t)1 << (ARCH_ADDRESS_BITS - IMAGE_SLOT_BITS))

/* A page-aligned piece of the image, and the file that has its bytes. */
struct extent {
    uint64_t address;
    uint64_t length;
    uint64_t offset;
    int fd;
    int protection; /* that replay gives it: the target's for code, and writable for all else */
};

/* Which of 64 pages are data, and the place among all data pages of the first that is. */
struct page_group {
    uint64_t mask;
    uint32_t first;
};

struct image {
    const struct source *source; /* for its mappings and binaries; it outlives the image */
    struct budget *budget;
    vec_threads threads;
    VEC(struct extent) extents;    /* where they overlap, the later one counts */
    VEC(struct budget_file) files; /* those that are the image's own */
    vec_range data;                /* the pages that can hold objects */
    vec_range written; /* the part of those that the process itself wrote, where that is known */
    vec_range swapped;
    /* The part of `written` that is in memory, and no other process's too. Empty if unknown. */
    vec_range exclusive;
    bool has_holes;   /* pages that the process wrote were left out, and read as zeros */
    vec_range bulk;   /* the part of `written` that seemed not to matter: see bulk.h */
    vec_range sparse; /* places in that which were nearly all zeros */
    bool is_past;     /* the process may have changed much since, so it tells nothing of those */

    /* Set by image_map. */
    vec_range spans;  /* the private mappings, joined where they touch */
    vec_range stored; /* the pages that came with bytes; the rest read as zeros */
    uint8_t *view;
    uint64_t view_length;
    uint32_t *slots;           /* one more than each slot's place in the view, or 0 */
    struct page_group *groups; /* by 64 pages of the view */
    uint32_t page_count;
    bool is_all_exclusive; /* all that it wrote */
};

/* Appends an extent, or lengthens the last if it carries straight on from that. */
void image_add_extent(struct image *image, struct extent extent);
/* Adds the binaries' pages as their files have them, to be overlaid with those that the process
 * wrote. Appends to `lacking` each mapping whose file can't be had. */
void image_add_binary_pages(struct image *image, vec_range *lacking);
/* Makes the extents readable. Call it once, when they and `data` are complete. */
bool image_map(struct image *image, struct error *error);
/* Takes pages of zeros out of a mapped image's `data` and `written`, and numbers the rest anew. */
void image_forget_pages(struct image *image, const vec_range *pages);
void image_free(struct image *image);

/* Where the address is in the view, or UINT64_MAX. */
static inline uint64_t image_offset(const struct image *image, uint64_t address)
{
    uint64_t slot = address >> IMAGE_SLOT_BITS;
    if (slot >= IMAGE_SLOT_COUNT || image->slots[slot] == 0)
        return UINT64_MAX;
    return (uint64_t)(image->slots[slot] - 1) << IMAGE_SLOT_BITS | (address % IMAGE_SLOT_BYTES);
}

/* The place of the address's page among the data pages, or NONE. */
static inline uint32_t image_page(const struct image *image, uint64_t address)
{
    uint64_t offset = image_offset(image, address);
    if (offset == UINT64_MAX)
        return NONE;
    uint64_t page = offset >> PAGE_BITS;
    const struct page_group *group = &image->groups[page / 64];
    uint64_t upto = group->mask << (63 - page % 64);
    return upto >> 63 != 0 ? group->first + (uint32_t)__builtin_popcountll(upto) - 1 : NONE;
}

/* How many of some bytes in use are not private: they are shared, in swap, or never written. */
static inline uint64_t image_count_not_private(const struct image *image, uint64_t address,
                                               uint64_t length)
{
    if (image->exclusive.count == 0 || (image->is_all_exclusive && length < PAGE_BYTES))
        return 0;
    address &= ~ARCH_TAG_MASK;
    return length -
           ranges_length_within(&image->exclusive, (struct range){address, address + length});
}

/* True if the addresses are side by side in the view, as those of one span are. */
bool image_is_contiguous(const struct image *image, uint64_t address, uint64_t length);

/* How many bytes from the address on are mapped. */
uint64_t image_mapped_length(const struct image *image, uint64_t address);

/* The bytes at an address, or NULL. The view ends with a spare page, so short reads need no check
 * of their end. */
static inline const uint8_t *image_bytes(const struct image *image, uint64_t address,
                                         uint64_t length)
{
    uint64_t offset = image_offset(image, address);
    if (offset == UINT64_MAX ||
        (length > PAGE_BYTES && length > image_mapped_length(image, address)))
        return NULL;
    return image->view + offset;
}

/* The same for `count` items, guarding against overflow. */
static inline const uint8_t *image_array(const struct image *image, uint64_t address,
                                         uint64_t count, uint64_t item_size)
{
    uint64_t length;
    return __builtin_mul_overflow(count, item_size, &length) ? NULL
                                                             : image_bytes(image, address, length);
}

static inline uint64_t load_word(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* `length` is not 0. */
static inline bool bytes_are_zeros(const uint8_t *bytes, size_t length)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* These return 0 for an address that isn't in the image. */
static inline uint64_t image_word(const struct image *image, uint64_t address)
{
    const uint8_t *bytes = image_bytes(image, address, WORD);
    return bytes != NULL ? load_word(bytes) : 0;
}

static inline uint32_t image_u32(const struct image *image, uint64_t address)
{
    return (uint32_t)image_word(image, address);
}

static inline uint8_t image_u8(const struct image *image, uint64_t address)
{
    return (uint8_t)image_word(image, address);
}

/* The C string at an address, or "" if there is none that ends within `limit` bytes, which is at
 * most a page. */
const char *image_string(const struct image *image, uint64_t address, size_t limit);

#endif
