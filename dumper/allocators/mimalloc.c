#include "dumper/allocators/mimalloc.h"

#define MAX_SLICE_ENTRIES 1024
#define TAG_MASK 15
#define TAG_PLAIN_MEMORY 0
#define THREAD_FREE_FLAGS ((uint64_t)3)

/* Small blocks start a little way in, so that pages don't all compete for the same cache lines.
 * Newer releases record where. */
static uint64_t first_block(const struct image *image, const struct mimalloc_layout *layout,
                            uint64_t page, uint64_t start, uint64_t size)
{
    if (layout->page_start != ABSENT)
        return image_word(image, page + layout->page_start);
    return start + (size <= 64 ? 3 * size : size <= 512 ? size : 0);
}

/* In older releases the size of a huge block may not fit its field, and then it is the page's. */
static uint64_t block_size(const struct image *image, const struct mimalloc_layout *layout,
                           uint64_t page, uint64_t length)
{
    uint64_t size = image_word(image, page + layout->page_block_size);
    if (layout->page_start != ABSENT)
        return size;
    return (uint32_t)size > INT32_MAX ? length : (uint32_t)size;
}

static bool is_without_objects(const struct image *image, const struct mimalloc_layout *layout,
                               uint64_t page)
{
    int64_t bit = layout->page_tag_bit;
    return bit != ABSENT &&
           (image_u32(image, page + bit / 8) >> bit % 8 & TAG_MASK) == TAG_PLAIN_MEMORY;
}

static void read_page(const struct block_reader *reader, const struct mimalloc_layout *layout,
                      uint64_t page, struct range range)
{
    const struct image *image = reader->image;
    uint64_t size = block_size(image, layout, page, range.end - range.start);
    uint64_t first = first_block(image, layout, page, range.start, size);
    uint64_t count = (uint16_t)image_u32(image, page + layout->page_capacity);
    if (size < WORD || first < range.start || first > range.end ||
        MAX(count, 1) > (range.end - first) / size)
        return;
    struct pool pool = {
        .range = range,
        .block_size = size,
        .capacity = (uint32_t)((range.end - first) / size),
        .arena = (uint32_t)reader->blocks->pools.count, /* each page goes back by itself */
        .without_objects = is_without_objects(image, layout, page),
    };
    uint64_t free_lists[] = {
        image_word(image, page + layout->page_free),
        image_word(image, page + layout->page_local_free),
        image_word(image, page + layout->page_thread_free) & ~THREAD_FREE_FLAGS,
    };
    block_reader_add_pool(
        reader, pool,
        (struct pool_blocks){first, count, free_lists, COUNT_OF(free_lists),
                             .used = (uint16_t)image_u32(image, page + layout->page_used)});
}

void mimalloc_read_segment(const struct block_reader *reader, const struct mimalloc_layout *layout,
                           uint64_t address)
{
    const struct image *image = reader->image;
    if (address % layout->segment_alignment != 0)
        return;
    uint64_t slice_bytes = layout->segment_slice_bytes;
    uint64_t size = image_word(image, address + layout->segment_size);
    uint64_t total = image_word(image, address + layout->segment_slice_total);
    uint64_t entries = image_word(image, address + layout->segment_slice_entries);
    uint64_t slice = image_word(image, address + layout->segment_info_slices);
    if (size == 0 || size % slice_bytes != 0 || size / slice_bytes != total ||
        size >> ARCH_ADDRESS_BITS != 0 || slice == 0 || entries > MIN(total, MAX_SLICE_ENTRIES))
        return;
    while (slice < entries) {
        uint64_t page = address + layout->segment_slices + slice * layout->page_size;
        uint64_t count = image_u32(image, page + layout->page_slice_count);
        if (count == 0 || count > total - slice)
            break;
        uint64_t start = address + slice * slice_bytes;
        if ((uint16_t)image_u32(image, page + layout->page_used) > 0 &&
            image_mapped_length(image, start) >= count * slice_bytes)
            read_page(reader, layout, page, (struct range){start, start + count * slice_bytes});
        slice += count;
    }
    block_reader_hold(reader, (struct range){address, address + size});
}

/* The rest is the copy in CPython. */

static void read_pythons(const struct block_reader *reader, uint64_t page)
{
    const struct layout *python = reader->layout;
    const struct mimalloc_layout layout = {
        .segment_alignment = python->segment_alignment,
        .segment_slice_bytes = python->segment_slice_bytes,
        .segment_size = python->segment_size,
        .segment_slice_total = python->segment_slice_total,
        .segment_info_slices = python->segment_info_slices,
        .segment_slice_entries = python->segment_slice_entries,
        .segment_slices = python->segment_slices,
        .page_size = python->page_size,
        .page_slice_count = python->page_slice_count,
        .page_capacity = python->page_capacity,
        .page_used = python->page_used,
        .page_block_size = python->page_block_size,
        .page_start = python->page_start,
        .page_free = python->page_free,
        .page_local_free = python->page_local_free,
        .page_thread_free = python->page_thread_free,
        .page_tag_bit = python->page_tag_bit,
    };
    mimalloc_read_segment(reader, &layout, page);
}

static bool suits(const struct layout *layout)
{
    return layout->has_objects_in_mimalloc;
}

const struct allocator mimalloc_allocator = {
    .name = "mimalloc",
    .role = ALLOCATOR_PYTHON,
    .in_use = CATEGORY_POOL_OTHER,
    .free = CATEGORY_POOL_FREE,
    .suits = suits,
    .read = read_pythons,
};
