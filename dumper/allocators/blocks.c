#include "dumper/allocators/blocks.h"

#define MAX_POOL_BLOCKS 65536

int64_t blocks_add_pool(struct blocks *blocks, struct pool pool, uint64_t first, uint64_t count,
                        const uint64_t *free_lists, size_t list_count)
{
    uint64_t is_free[MAX_POOL_BLOCKS / 64];
    if (count > MAX_POOL_BLOCKS)
        return -1;
    memset(is_free, 0, (count + 63) / 64 * sizeof *is_free);
    for (size_t list = 0; list < list_count; list++) {
        for (uint64_t at = free_lists[list]; at != 0; at = image_word(blocks->image, at)) {
            uint64_t i = (at - first) / pool.block_size;
            if (i >= count || first + i * pool.block_size != at || is_free[i / 64] >> i % 64 & 1)
                return -1;
            is_free[i / 64] |= (uint64_t)1 << i % 64;
        }
    }
    pool.used = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (!(is_free[i / 64] >> i % 64 & 1)) {
            address_set_add(&blocks->starts, first + i * pool.block_size);
            pool.used++;
        }
    }
    vec_push(&blocks->pools, pool);
    /* Only pages where a block can start are ever asked about. */
    uint64_t last = first + (count > 0 ? count - 1 : 0) * pool.block_size;
    for (uint64_t at = pool.range.start; at <= last; at += PAGE_BYTES)
        if (image_page(blocks->image, at) != NONE)
            blocks->pool_of_page[image_page(blocks->image, at)] = (uint32_t)blocks->pools.count;
    return pool.used;
}

static uint64_t read_page(struct blocks *blocks, uint64_t address)
{
    uint64_t end = blocks->layout->free_threaded ? mimalloc_read(blocks, address)
                                                 : pymalloc_read(blocks, address);
    if (end != 0) {
        ranges_append(&blocks->pooled, address, end);
        return end;
    }
    end = glibc_read(blocks, address);
    if (end != 0)
        ranges_append(&blocks->malloced, address, end);
    return end;
}

void blocks_find(struct blocks *blocks, const struct image *image, const struct layout *layout)
{
    *blocks = (struct blocks){
        .image = image,
        .layout = layout,
        .pools.budget = image->budget,
        .pool_of_page = NEW_ARRAY(image->budget, uint32_t, image->page_count),
    };
    address_set_init(&blocks->starts, image);
    /* What one allocator holds is skipped whole, so data that looks like a header is not read. */
    uint64_t at = 0;
    vec_each (range, &image->data) {
        for (at = MAX(at, range->start); at < range->end;) {
            uint64_t end = read_page(blocks, at);
            at = end > at ? ROUND_UP(end, PAGE_BYTES) : at + PAGE_BYTES;
        }
    }
}

const struct pool *blocks_pool_at(const struct blocks *blocks, uint64_t address)
{
    uint32_t page = image_page(blocks->image, address);
    uint32_t pool = page != NONE ? blocks->pool_of_page[page] : 0;
    return pool != 0 ? &blocks->pools.items[pool - 1] : NULL;
}

uint64_t blocks_size_at(const struct blocks *blocks, uint64_t address)
{
    if (!address_set_has(&blocks->starts, address))
        return 0;
    const struct pool *pool = blocks_pool_at(blocks, address);
    return pool != NULL ? pool->block_size : glibc_usable_size(blocks->image, address);
}

void blocks_free(struct blocks *blocks)
{
    address_set_free(&blocks->starts);
    vec_free(&blocks->pools);
    vec_free(&blocks->pooled);
    vec_free(&blocks->malloced);
    memory_free(blocks->pool_of_page);
    blocks->pool_of_page = NULL;
}
