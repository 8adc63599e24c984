#include "dumper/allocators/block_reader.h"

#define MAX_POOL_BLOCKS 65536

static struct allocator_usage *usage_of(const struct block_reader *reader)
{
    return &reader->blocks->usage.items[reader->index];
}

struct block_reader block_reader_of_copy(const struct block_reader *reader,
                                         const struct binary *home)
{
    struct blocks *blocks = reader->blocks;
    struct allocator_usage wanted = {usage_of(reader)->allocator, .is_copy = true, .home = home};
    struct block_reader copy = *reader;
    for (copy.index = 0; copy.index < blocks->usage.count; copy.index++) {
        const struct allocator_usage *usage = usage_of(&copy);
        if (usage->allocator == wanted.allocator && usage->is_copy && usage->home == home)
            return copy;
    }
    if (copy.index == UINT8_MAX) /* usage_of_page can number no more */
        return *reader;
    vec_push(&blocks->usage, wanted);
    return copy;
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

/* Returns false if the block is there already. */
static bool add_start(struct blocks *blocks, uint64_t start, uint64_t size)
{
    if (address_set_add(&blocks->starts, start))
        return true;
    if (image_page(blocks->image, start) != NONE)
        return false;
    vec_push(&blocks->unanchored, (struct range){start, start + size});
    return true;
}

void block_reader_add(const struct block_reader *reader, uint64_t start, uint64_t usable_size)
{
    uint32_t page = image_page(reader->image, start);
    if ((page != NONE && !take_page(reader, page)) ||
        !add_start(reader->blocks, start, usable_size))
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

/* These return the size of the block that they take out, or 0. */
static uint64_t remove_anchored(const struct block_reader *reader, uint64_t start)
{
    uint64_t size = block_reader_size(reader, start);
    if (size == 0)
        return 0;
    struct address_set *starts = &reader->blocks->starts;
    uint64_t bit = address_bit(reader->image, start);
    starts->words[bit / 64] &= ~((uint64_t)1 << bit % 64);
    starts->count--;
    return size;
}

static uint64_t remove_unanchored(vec_range *unanchored, uint64_t start)
{
    vec_each (block, unanchored) {
        if (block->start == start) {
            uint64_t size = block->end - start;
            *block = vec_pop(unanchored);
            return size;
        }
    }
    return 0;
}

void block_reader_remove(const struct block_reader *reader, uint64_t start)
{
    uint64_t size = image_page(reader->image, start) != NONE
                        ? remove_anchored(reader, start)
                        : remove_unanchored(&reader->blocks->unanchored, start);
    if (size == 0)
        return;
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

/* Returns how many of the blocks weren't known to be free. */
static uint64_t mark_cached(const struct pool_blocks *pool, uint64_t size, uint64_t *is_free)
{
    const vec_u64 *cached = pool->cached;
    size_t low = 0;
    for (size_t high = cached->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (cached->items[middle] < pool->first)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t marked = 0;
    for (; low < cached->count && cached->items[low] - pool->first < pool->count * size; low++) {
        uint64_t i = (cached->items[low] - pool->first) / size;
        marked += !(is_free[i / 64] >> i % 64 & 1);
        is_free[i / 64] |= (uint64_t)1 << i % 64;
    }
    return marked;
}

/* Gives the pages to the pool that comes next, unless one of them is taken. Only those where a
 * block can start are ever asked about. */
static bool take_pool_pages(const struct block_reader *reader, uint64_t start, uint64_t last_block)
{
    struct blocks *blocks = reader->blocks;
    for (uint64_t at = ROUND_DOWN(start, PAGE_BYTES); at <= last_block; at += PAGE_BYTES) {
        uint32_t page = image_page(reader->image, at);
        if (page != NONE && (blocks->pool_of_page[page] != 0 || !take_page(reader, page)))
            return false;
    }
    for (uint64_t at = ROUND_DOWN(start, PAGE_BYTES); at <= last_block; at += PAGE_BYTES) {
        uint32_t page = image_page(reader->image, at);
        if (page != NONE)
            blocks->pool_of_page[page] = (uint32_t)blocks->pools.count + 1;
    }
    return true;
}

void block_reader_add_pool(const struct block_reader *reader, struct pool pool,
                           struct pool_blocks handed_out)
{
    uint64_t is_free[MAX_POOL_BLOCKS / 64];
    uint64_t count = handed_out.count;
    uint64_t size = pool.block_size;
    if (count > MAX_POOL_BLOCKS ||
        !take_pool_pages(reader, pool.range.start, handed_out.first + (MAX(count, 1) - 1) * size))
        return;
    size_t words = (count + 63) / 64;
    memset(is_free, 0, words * WORD);
    for (size_t i = 0; handed_out.free_bitmap != 0 && i < words; i++)
        is_free[i] = image_word(reader->image, handed_out.free_bitmap + i * WORD);
    /* A thread stopped inside the allocator can leave a list unfinished. Then all are taken to be
     * in use: free blocks are told from objects by their reference count, too. */
    if (!mark_free(reader->image, &handed_out, size, is_free))
        memset(is_free, 0, words * WORD);
    uint64_t cached = handed_out.cached != NULL ? mark_cached(&handed_out, size, is_free) : 0;
    struct allocator_usage *usage = usage_of(reader);
    pool.allocator = usage->allocator;
    pool.used = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (!(is_free[i / 64] >> i % 64 & 1)) {
            add_start(reader->blocks, handed_out.first + i * size, size);
            pool.used++;
        }
    }
    usage->miscounted_pools += pool.used + cached > handed_out.used;
    usage->blocks += pool.used;
    usage->in_use += pool.used * (size + pool.allocator->overhead);
    usage->cached += cached * size;
    vec_push(&reader->blocks->pools, pool);
}
