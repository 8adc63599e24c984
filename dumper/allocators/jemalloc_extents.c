/* The records of jemalloc's extents. They lie among its other structures in the base blocks, and
 * are told from those by their agreeing with themselves.
 *
 * A spare record keeps what it last said: "active, with no size class". So does that of a free
 * extent while a thread gives its pages back. A copy that retains its addresses never unmaps, so
 * there a spare record's range is another's, and what only such a record has is being given back.
 */
#include "dumper/allocators/jemalloc.h"
#include "dumper/allocators/scan.h"

#define RECORD_BITMAP (8 * WORD)
#define IS_SLAB ((uint64_t)1 << 12)
/* The low bits of a base block's own record: no arena, committed, zeroed, and once dumpable. */
#define BASE_BITS 0xafff
#define OLD_BASE_BITS 0xefff
#define STATE_ACTIVE 0
#define STATE_RETAINED 3
#define LAST_FREE_STATE 4
/* Where the quantum is 16. One of 8 adds the classes of 24, 40 and 56 bytes. */
#define CLASS_COUNT 232
#define FINER_CLASSES 3
#define CLASSES_PER_DOUBLING 4
#define LARGEST_PAGE (64 * KIB)
/* A slab is the least number of pages that its blocks fill exactly. */
#define LARGEST_SLAB (7 * LARGEST_PAGE)
#define LEAST_BLOCK 8

struct bits {
    unsigned state;
    unsigned size_class;
    uint64_t rest; /* starts with a slab's number of free blocks */
};

static struct bits split_bits(uint64_t bits, bool is_before_5_3)
{
    unsigned state = is_before_5_3 ? bits >> 16 & 3 : bits >> 17 & 7;
    bits >>= is_before_5_3 ? 18 : 20;
    return (struct bits){state, bits & UINT8_MAX, bits >> 8};
}

/* It is also the class of what is not in use. */
static unsigned class_count(struct jemalloc_format format)
{
    return CLASS_COUNT + (format.quantum == LEAST_BLOCK ? FINER_CLASSES : 0);
}

bool jemalloc_read_format(uint64_t bits, struct jemalloc_format *format)
{
    format->is_before_5_3 = (uint16_t)bits == OLD_BASE_BITS;
    struct bits split = split_bits(bits, format->is_before_5_3);
    format->quantum = split.size_class == CLASS_COUNT ? 2 * LEAST_BLOCK : LEAST_BLOCK;
    return (format->is_before_5_3 || (uint16_t)bits == BASE_BITS) && split.state == STATE_ACTIVE &&
           split.size_class == class_count(*format);
}

/* With a quantum of 16: 8, 16, 32, 48, 64, then 80, 96, 112, 128, then 160 and so on. */
static uint64_t class_size(struct jemalloc_format format, unsigned size_class)
{
    if (format.quantum > LEAST_BLOCK && size_class-- == 0)
        return LEAST_BLOCK;
    uint64_t place = size_class % CLASSES_PER_DOUBLING + 1;
    unsigned group = size_class / CLASSES_PER_DOUBLING;
    return group == 0 ? place * format.quantum
                      : (CLASSES_PER_DOUBLING + place) * format.quantum << (group - 1);
}

/* Returns false if there is no record at the address. What depends on the size of a page is left to
 * fit_to_pages: a slab's `used` is its bits, and a large extent's range starts at its block. */
static bool read_record(const struct image *image, struct jemalloc_format format, uint64_t record,
                        struct jemalloc_extent *extent, unsigned *state)
{
    uint64_t word = image_word(image, record);
    uint64_t first = image_word(image, record + RECORD_ADDRESS);
    uint64_t length = ROUND_DOWN(image_word(image, record + RECORD_SIZE), PAGE_BYTES);
    if (length == 0 || first == 0 || (first | length) >> ARCH_ADDRESS_BITS != 0)
        return false;
    struct bits bits = split_bits(word, format.is_before_5_3);
    *extent = (struct jemalloc_extent){.range = {first, first + length}, .first = first};
    *state = bits.state;
    /* A free extent may be mapped so that it can't be read. */
    if (bits.size_class == class_count(format))
        return bits.state <= LAST_FREE_STATE && first % PAGE_BYTES == 0 &&
               mappings_find(&image->source->mappings, first) != NULL;
    if (bits.state != STATE_ACTIVE || bits.size_class > class_count(format))
        return false;
    uint64_t size = extent->block_size = class_size(format, bits.size_class);
    if (!(word & IS_SLAB)) {
        extent->count = extent->used = 1;
        /* From 5.3.1 its length isn't rounded up to the class. */
        return first % RECORD_ALIGNMENT == 0 && size / 2 < length &&
               length <= size + 5 * LARGEST_PAGE;
    }
    extent->count = (uint32_t)(length / size);
    extent->used = (uint32_t)bits.rest;
    extent->free_bitmap = record + RECORD_BITMAP;
    return first % PAGE_BYTES == 0 && length % size == 0 && length <= LARGEST_SLAB;
}

static bool is_large(const struct jemalloc_extent *extent)
{
    return extent->count > 0 && extent->free_bitmap == 0;
}

/* What was chosen when the copy was built, and is recorded nowhere. */
struct geometry {
    uint64_t page; /* the greatest power of two that divides every extent, whatever the kernel's */
    uint64_t padding; /* a page, if large blocks start a random way into their extents */
};

static struct geometry measure(const vec_jemalloc_extent *extents)
{
    uint64_t multiples = LARGEST_PAGE;
    uint64_t offsets = 0;
    vec_each (extent, extents) {
        multiples |= extent->range.end - extent->range.start;
        if (is_large(extent))
            offsets |= extent->first;
        else
            multiples |= extent->first;
    }
    uint64_t page = multiples & -multiples;
    return (struct geometry){page, offsets % page != 0 ? page : 0};
}

static void fit_to_pages(struct jemalloc_extent *extent, struct geometry geometry)
{
    if (is_large(extent)) {
        uint64_t length = extent->range.end - extent->range.start;
        extent->range.start = ROUND_DOWN(extent->first, geometry.page);
        extent->range.end = extent->range.start + length;
        extent->block_size = MIN(extent->block_size, length - geometry.padding);
    } else if (extent->count > 0) {
        /* The field is just wide enough for a page of the least blocks. */
        uint64_t free = extent->used % (2 * geometry.page / LEAST_BLOCK);
        extent->used = extent->count - (uint32_t)MIN(free, extent->count);
    }
}

static bool is_possible(const struct image *image, const struct jemalloc_extent *extent)
{
    return extent->count == 0 ||
           (extent->block_size > 0 && image_mapped_length(image, extent->range.start) >=
                                          extent->range.end - extent->range.start);
}

/* While a thread divides or joins extents two can overlap. One in use goes before a free one. */
static void drop_overlaps(vec_jemalloc_extent *extents)
{
    size_t kept = 0;
    vec_each (extent, extents) {
        struct jemalloc_extent *last = kept > 0 ? &extents->items[kept - 1] : NULL;
        bool overlaps = last != NULL && extent->range.start < last->range.end;
        if (overlaps && last->count > 0)
            continue;
        if (overlaps)
            last->range.end = extent->range.start;
        extents->items[kept++] = *extent;
    }
    extents->count = kept;
}

/* Adds, as free, what of these ranges the sorted extents and the bases don't have. */
static void add_purging(const struct jemalloc_copy *copy, vec_range *ranges,
                        vec_jemalloc_extent *extents)
{
    AUTO_VEC vec_range known = {.budget = extents->budget};
    vec_each (extent, extents)
        ranges_append(&known, extent->range.start, extent->range.end);
    ranges_normalize(ranges);
    ranges_subtract(ranges, &known);
    ranges_subtract(ranges, &copy->bases);
    vec_each (range, ranges)
        vec_push(extents, (struct jemalloc_extent){.range = *range, .first = range->start});
    if (ranges->count > 0)
        vec_sort(extents, compare_u64);
}

void jemalloc_find_extents(const struct image *image, const struct jemalloc_copy *copy,
                           vec_jemalloc_extent *extents)
{
    AUTO_VEC vec_range spare_or_purging = {.budget = extents->budget};
    bool retains = false;
    vec_each (base, &copy->bases) {
        struct scan scan = scan_range(image, *base, RECORD_ALIGNMENT);
        struct jemalloc_extent extent;
        unsigned state;
        for (uint64_t record; scan_next(&scan, &record);) {
            if (!read_record(image, copy->format, record, &extent, &state))
                continue;
            retains |= state == STATE_RETAINED;
            if (state == STATE_ACTIVE && extent.block_size == 0)
                vec_push(&spare_or_purging, extent.range);
            else
                vec_push(extents, extent);
        }
    }
    struct geometry geometry = measure(extents);
    size_t kept = 0;
    vec_each (extent, extents) {
        fit_to_pages(extent, geometry);
        if (is_possible(image, extent))
            extents->items[kept++] = *extent;
    }
    extents->count = kept;
    vec_sort(extents, compare_u64);
    drop_overlaps(extents);
    if (retains)
        add_purging(copy, &spare_or_purging, extents);
}
