#include "dumper/allocators/block_reader.h"

#define MAX_POOL_BLOCKS 65536

static struct allocator_usage *usage_of(const struct block_reader *reader)
{
    return &reader->blocks->usage.items[reader->index];
}

/* Returns false if the data page is another allocator's. */
static bool take_page(const struct block_reader *reader, uint32_t page)
{
    uint8_t *index = &reader->blocks->usage_of_page[page];
    if (*index == 0)
        *index = reader->index + 1;
    return *index == reader->index + 1;
}

/* By the ranges of data, as a damaged header can claim terabytes. */
void block_reader_hold(const struct block_reader *reader, struct range range)
{
    const vec_range *data = &reader->image->data;
    usage_of(reader)->held += range.end - range.start;
    for (size_t i = ranges_first_from(data, range.start);
         i < data->count && data->items[i].start < range.end; i++) {
        uint64_t at = MAX(ROUND_DOWN(range.start, PAGE_BYTES), data->items[i].start);
        uint32_t page = image_page(reader->image, at);
        for (; at < MIN(range.end, data->items[i].end); at += PAGE_BYTES)
            take_page(reader, page++);
    }
}

void block_reader_add(const struct block_reader *reader, uint64_t start, uint64_t usable_size)
{
    uint32_t page = image_page(reader->image, start);
    if (page == NONE || !take_page(reader, page) ||
        !address_set_add(&reader->blocks->starts, start))
        return;
    struct allocator_usage *usage = usage_of(reader);
    usage->blocks++;
    usage->in_use += usable_size + usage->allocator->overhead;
}

uint64_t block_reader_size(const struct block_reader *reader, uint64_t start)
{
    bool is_own = blocks_allocator_at(reader->blocks, start) == usage_of(reader)->allocator;
    return is_own ? blocks_size_at(reader->blocks, start) : 0;
}

void block_reader_remove(const struct block_reader *reader, uint64_t start)
{
    uint64_t size = block_reader_size(reader, start);
    if (size == 0)
        return;
    struct address_set *starts = &reader->blocks->starts;
    uint64_t bit = address_bit(reader->image, start);
    starts->words[bit / 64] &= ~((uint64_t)1 << bit % 64);
    starts->count--;
    struct allocator_usage *usage = usage_of(reader);
    usage->blocks--;
    usage->in_use -= size + usage->allocator->overhead;
}

void block_reader_count_cached(const struct block_reader *reader, uint64_t bytes)
{
    usage_of(reader)->cached += bytes;
}

/* Sets a bit for each block on a list. Returns false if one leads elsewhere, or round. */
static bool mark_free(const struct image *image, const struct pool_blocks *pool, uint64_t size,
                      uint64_t *is_free)
{
    for (size_t list = 0; list < pool->list_count; list++) {
        for (uint64_t at = pool->free_lists[list]; at != 0; at = image_word(image, at)) {
            uint64_t i = (at - pool->first) / size;
            if (i >= pool->count || pool->first + i * size != at || is_free[i / 64] >> i % 64 & 1)
                return false;
            is_free[i / 64] |= (uint64_t)1 << i % 64;
        }
    }
    return true;
}

/* Only pages where a block can start are ever asked about. */
static void mark_pages(const struct block_reader *reader, uint64_t start, uint64_t last_block)
{
    struct blocks *blocks = reader->blocks;
    for (uint64_t at = ROUND_DOWN(start, PAGE_BYTES); at <= last_block; at += PAGE_BYTES) {
        uint32_t page = image_page(reader->image, at);
        if (page != NONE)
            blocks->pool_of_page[page] = (uint32_t)blocks->pools.count;
    }
}

void block_reader_add_pool(const struct block_reader *reader, struct pool pool,
                           struct pool_blocks handed_out)
{
    uint64_t is_free[MAX_POOL_BLOCKS / 64];
    uint64_t count = handed_out.count;
    if (count > MAX_POOL_BLOCKS)
        return;
    size_t bitmap_bytes = (count + 63) / 64 * sizeof *is_free;
    memset(is_free, 0, bitmap_bytes);
    /* A thread stopped inside the allocator can leave a list unfinished. Then all are taken to be
     * in use: free blocks are told from objects by their reference count, too. */
    if (!mark_free(reader->image, &handed_out, pool.block_size, is_free))
        memset(is_free, 0, bitmap_bytes);
    struct allocator_usage *usage = usage_of(reader);
    pool.allocator = usage->allocator;
    pool.used = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (!(is_free[i / 64] >> i % 64 & 1)) {
            address_set_add(&reader->blocks->starts, handed_out.first + i * pool.block_size);
            pool.used++;
        }
    }
    usage->miscounted_pools += pool.used > handed_out.used;
    usage->blocks += pool.used;
    usage->in_use += pool.used * (pool.block_size + pool.allocator->overhead);
    vec_push(&reader->blocks->pools, pool);
    mark_pages(reader, pool.range.start, handed_out.first + (MAX(count, 1) - 1) * pool.block_size);
}
