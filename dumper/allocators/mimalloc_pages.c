/* The record of one of mimalloc's pages, in any release. */
#include "dumper/allocators/mimalloc.h"

#define TAG_MASK 15
#define TAG_PLAIN_MEMORY 0
#define THREAD_FREE_FLAGS ((uint64_t)3)
#define FREE_LISTS 3
/* A size of 32 bits stops at a power of two, which by release is this or more. */
#define LEAST_SIZE_LIMIT (64 * MIB)

static uint64_t first_block(const struct image *image, const struct page_layout *layout,
                            enum first_block rule, const struct mimalloc_page *page)
{
    uint64_t start = page->range.start;
    uint64_t size = page->block_size;
    switch (rule) {
    case FIRST_AT_POINTER:
        return image_word(image, page->record + layout->start);
    case FIRST_AT_WORDS:
        return page->record + (uint64_t)image_u32(image, page->record + layout->start) * WORD;
    case FIRST_AT_MULTIPLE: {
        bool is_moved = start % SLICE_BYTES != 0 && page->range.end - start < MIB;
        return start + (is_moved ? (size - start % size) % size : 0);
    }
    case FIRST_AFTER_128_BYTES:
        return start + (size <= KIB ? 128 : 0);
    case FIRST_AFTER_384_BYTES:
        return start + (size <= KIB ? 384 : 0);
    case FIRST_AFTER_BLOCKS:
        return start + (size <= 64 ? 3 * size : size <= 512 ? size : 0);
    }
    return 0;
}

/* A huge block whose size is too much for its field has the whole page. */
static uint64_t block_size(const struct image *image, const struct page_layout *layout,
                           uint64_t record, struct range range)
{
    if (layout->start != ABSENT)
        return image_word(image, record + layout->block_size);
    uint32_t size = image_u32(image, record + layout->block_size);
    return size >= LEAST_SIZE_LIMIT && (size & (size - 1)) == 0 ? range.end - range.start : size;
}

/* What a page hasn't handed out yet may be mapped so that it can't be read, and so may the gap
 * before a huge block that is aligned. */
bool mimalloc_read_page(const struct image *image, const struct page_layout *layout,
                        enum first_block rule, uint64_t record, struct range range,
                        struct mimalloc_page *page)
{
    uint32_t counts = image_u32(image, record + layout->capacity);
    *page = (struct mimalloc_page){
        .record = record,
        .range = range,
        .block_size = block_size(image, layout, record, range),
        .used = (uint16_t)image_u32(image, record + layout->used),
        .capacity = (uint16_t)counts,
        .reserved = (uint16_t)(counts >> 16),
    };
    if (page->block_size < WORD || page->block_size % WORD != 0)
        return false;
    uint64_t first = page->first = first_block(image, layout, rule, page);
    uint64_t count = MAX(page->capacity, 1);
    if (first < range.start || first > range.end || first % WORD != 0 ||
        count > (range.end - first) / page->block_size)
        return false;
    uint64_t checked = count > 1 ? first : first + page->block_size - WORD;
    return image_mapped_length(image, first) > 0 &&
           image_mapped_length(image, checked) >= first + count * page->block_size - checked;
}

static void read_lists(const struct image *image, const struct page_layout *layout, uint64_t record,
                       uint64_t lists[FREE_LISTS])
{
    lists[0] = image_word(image, record + layout->free);
    lists[1] = image_word(image, record + layout->local_free);
    lists[2] = image_word(image, record + layout->thread_free) & ~THREAD_FREE_FLAGS;
}

bool mimalloc_page_agrees(const struct image *image, const struct page_layout *layout,
                          const struct mimalloc_page *page)
{
    uint64_t lists[FREE_LISTS];
    read_lists(image, layout, page->record, lists);
    for (size_t i = 0; i < FREE_LISTS; i++)
        if (lists[i] != 0 && ((lists[i] - page->first) % page->block_size != 0 ||
                              (lists[i] - page->first) / page->block_size >= page->reserved))
            return false;
    return page->used <= page->capacity && page->capacity <= page->reserved &&
           (page->reserved == 1 ||
            page->reserved == (page->range.end - page->first) / page->block_size);
}

static bool is_without_objects(const struct image *image, const struct page_layout *layout,
                               uint64_t record)
{
    int64_t bit = layout->tag_bit;
    return bit != ABSENT &&
           (image_u32(image, record + bit / 8) >> bit % 8 & TAG_MASK) == TAG_PLAIN_MEMORY;
}

void mimalloc_add_page(const struct block_reader *reader, const struct page_layout *layout,
                       const struct mimalloc_page *page, const vec_u64 *cached)
{
    struct pool pool = {
        .range = page->range,
        .block_size = page->block_size,
        .capacity = (uint32_t)((page->range.end - page->first) / page->block_size),
        .arena = (uint32_t)reader->blocks->pools.count, /* each page goes back by itself */
        .without_objects = is_without_objects(reader->image, layout, page->record),
    };
    uint64_t lists[FREE_LISTS];
    read_lists(reader->image, layout, page->record, lists);
    block_reader_add_pool(reader, pool,
                          (struct pool_blocks){page->first, page->capacity, lists, FREE_LISTS,
                                               .used = page->used, .cached = cached});
}
