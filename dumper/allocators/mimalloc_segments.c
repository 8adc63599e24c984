/* A segment of mimalloc 1 or 2, which starts with the records of its pages. */
#include "dumper/allocators/mimalloc.h"

#define MAX_ENTRIES 1024
#define LEAST_PAGE_SHIFT 16
#define GREATEST_PAGE_SHIFT                                                                        \
    23 /* for a huge block, whatever its size: one more than a segment's                           \
        */

struct reading {
    const struct image *image;
    const struct segment_layout *layout;
    struct segment *segment;
    vec_mimalloc_page *pages;
};

static uint64_t field(const struct reading *reading, int64_t offset)
{
    return image_word(reading->image, reading->segment->range.start + offset);
}

static uint64_t record_of(const struct reading *reading, uint64_t index)
{
    const struct segment_layout *layout = reading->layout;
    return reading->segment->range.start + layout->records + index * layout->page->bytes;
}

static void read_page(const struct reading *reading, uint64_t index, struct range range)
{
    const struct segment_layout *layout = reading->layout;
    struct mimalloc_page page;
    bool fits = mimalloc_read_page(reading->image, layout->page, layout->first,
                                   record_of(reading, index), range, &page);
    if (page.used > 0 && fits)
        vec_push(reading->pages, page);
    reading->segment->misfits += page.used > 0 && !fits;
}

/* In 2.x there is a record for each slice, and that of a page's first starts with their number. */
static bool read_slices(const struct reading *reading)
{
    const struct segment_layout *layout = reading->layout;
    struct range *range = &reading->segment->range;
    uint64_t total = field(reading, layout->slice_total);
    uint64_t entries = field(reading, layout->entries);
    uint64_t slice = field(reading, layout->info);
    if (slice == 0 || slice >= entries || entries > MIN(total, MAX_ENTRIES) ||
        total > ((uint64_t)1 << ARCH_ADDRESS_BITS) / SLICE_BYTES ||
        (layout->size != ABSENT ? field(reading, layout->size) != total * SLICE_BYTES
                                : image_u32(reading->image, record_of(reading, 0)) != slice))
        return false;
    range->end = range->start + total * SLICE_BYTES;
    for (uint64_t count; slice < entries; slice += count) {
        count = image_u32(reading->image, record_of(reading, slice));
        if (count == 0 || count > total - slice) {
            reading->segment->misfits++;
            break;
        }
        uint64_t start = range->start + slice * SLICE_BYTES;
        read_page(reading, slice, (struct range){start, start + count * SLICE_BYTES});
    }
    return true;
}

/* In 1.x the pages divide the segment equally, and each record starts with its own index. */
static bool read_equal_pages(const struct reading *reading)
{
    const struct segment_layout *layout = reading->layout;
    struct range *range = &reading->segment->range;
    uint64_t size = field(reading, layout->size);
    uint64_t count = field(reading, layout->entries);
    uint64_t shift = field(reading, layout->page_shift);
    uint64_t header = field(reading, layout->info);
    if (shift < LEAST_PAGE_SHIFT || shift > GREATEST_PAGE_SHIFT ||
        count != MAX((uint64_t)layout->alignment >> shift, 1) || size % WORD != 0 ||
        size >> ARCH_ADDRESS_BITS != 0 || (count > 1 && size != count << shift) ||
        header < record_of(reading, count) - range->start || header >= MIN(size, SLICE_BYTES))
        return false;
    range->end = range->start + size;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t start = range->start + i * (size / count);
        if (image_u8(reading->image, record_of(reading, i)) == i)
            read_page(reading, i,
                      (struct range){i == 0 ? start + header : start, start + size / count});
        else
            reading->segment->misfits++;
    }
    return true;
}

bool mimalloc_read_segment(const struct image *image, const struct segment_layout *layout,
                           uint64_t address, struct segment *segment, vec_mimalloc_page *pages)
{
    const struct reading reading = {image, layout, segment, pages};
    *segment = (struct segment){.range.start = address};
    pages->count = 0;
    return address % layout->alignment == 0 &&
           (layout->slice_total != ABSENT ? read_slices(&reading) : read_equal_pages(&reading));
}
