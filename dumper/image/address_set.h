/* A set of word-aligned addresses in an image's data, as one bit each. Once ranked, it also gives
 * each address its place in address order, far faster than a search would. */
#ifndef DUMPER_IMAGE_ADDRESS_SET_H
#define DUMPER_IMAGE_ADDRESS_SET_H

#include "dumper/image/image.h"

#define NO_BIT UINT64_MAX
#define BITS_PER_PAGE (PAGE_BYTES / WORD)

struct address_set {
    const struct image *image;
    uint64_t *words;
    bool *page_is_used; /* false where it never had any, so that bulk data is soon passed */
    uint32_t *ranks;    /* by word, if it has any: how many addresses come before it */
    uint64_t count;
};

void address_set_init(struct address_set *set, const struct image *image);
/* Ranks the set, which must not change afterwards. */
void address_set_rank(struct address_set *set);
void address_set_free(struct address_set *set);

/* The address's bit in any set over the image, or NO_BIT if it can't be in one. */
static inline uint64_t address_bit(const struct image *image, uint64_t address)
{
    uint32_t page = address % WORD == 0 ? image_page(image, address) : NONE;
    return page == NONE ? NO_BIT : page * BITS_PER_PAGE + address % PAGE_BYTES / WORD;
}

static inline bool address_set_has_bit(const struct address_set *set, uint64_t bit)
{
    return bit != NO_BIT && (set->words[bit / 64] >> (bit % 64) & 1) != 0;
}

static inline bool address_set_has(const struct address_set *set, uint64_t address)
{
    return address_set_has_bit(set, address_bit(set->image, address));
}

/* Bit i of the result tells whether the set has the ith word from the address on, for i below
 * `count`, which is below 64. */
static inline uint64_t address_set_window(const struct address_set *set, uint64_t address,
                                          unsigned count)
{
    uint64_t window = 0;
    for (unsigned done = 0; done < count; done += 64 - (address / WORD + done) % 64) {
        uint64_t bit = address_bit(set->image, address + done * WORD);
        window |= bit != NO_BIT ? set->words[bit / 64] >> (bit % 64) << done : 0;
    }
    return window & (((uint64_t)1 << count) - 1);
}

/* Leaves the count as it is, so that each section can have its own thread. */
static inline void address_set_mark(const struct address_set *set, uint64_t bit)
{
    set->words[bit / 64] |= (uint64_t)1 << (bit % 64);
    set->page_is_used[bit / BITS_PER_PAGE] = true;
}

/* Returns false if the address was there already, or can't be. */
static inline bool address_set_add(struct address_set *set, uint64_t address)
{
    uint64_t bit = address_bit(set->image, address);
    if (bit == NO_BIT || address_set_has_bit(set, bit))
        return false;
    address_set_mark(set, bit);
    set->count++;
    return true;
}

/* The greatest address of the set that is not above this one, nor more than `reach` below it; or
 * 0. */
uint64_t address_set_at_or_before(const struct address_set *set, uint64_t address, uint64_t reach);

/* Goes through a set in address order. Start with all but `set` zeroed. */
struct address_cursor {
    const struct address_set *set;
    size_t next_word;
    size_t end_page; /* 0 for that of the set */
    size_t range_end_page;
    uint64_t origin; /* where page 0 would be, if all were in this range of the image's */
    uint64_t base;   /* the address of the first bit in `bits` */
    uint64_t bits;
};

/* To share out the work on a set, an image's data is cut into sections of this many pages. Two
 * sections have no word of a set in common. */
#define SECTION_PAGES 512

static inline size_t address_section_count(const struct image *image)
{
    return ((size_t)image->page_count + SECTION_PAGES - 1) / SECTION_PAGES;
}

/* A cursor for just one section. */
struct address_cursor address_cursor_in(const struct address_set *set, size_t section);

bool address_cursor_refill(struct address_cursor *cursor);

/* Like address_bit, for the address that the cursor has just given. */
static inline uint64_t address_cursor_bit(const struct address_cursor *cursor, uint64_t address)
{
    return (address - cursor->origin) / WORD;
}

static inline bool address_cursor_next(struct address_cursor *cursor, uint64_t *address)
{
    if (cursor->bits == 0 && !address_cursor_refill(cursor))
        return false;
    *address = cursor->base + (uint64_t)__builtin_ctzll(cursor->bits) * WORD;
    cursor->bits &= cursor->bits - 1;
    return true;
}

/* The address's place in a ranked set, or NONE. */
static inline uint32_t address_set_place(const struct address_set *set, uint64_t address)
{
    uint64_t bit = address_bit(set->image, address);
    if (!address_set_has_bit(set, bit))
        return NONE;
    uint64_t below = set->words[bit / 64] & (((uint64_t)1 << (bit % 64)) - 1);
    return set->ranks[bit / 64] + (uint32_t)__builtin_popcountll(below);
}

#endif
