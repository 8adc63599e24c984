#include "dumper/discover/suspicion.h"

#include "dumper/allocators/glibc.h"
#include "dumper/discover/census.h"
#include "dumper/image/bulk.h"

#define BUFFER_BYTES (256 * KIB)
/* Bulk data starts no further into its block than this, unless a sample with a pointer came first.
 */
#define FURTHEST_START MIB

/* Its decoder has read as much of it as can have references. */
static bool is_in_an_object(const struct inventory *inventory, const struct blocks *blocks,
                            struct range range)
{
    uint64_t block = address_set_at_or_before(&blocks->starts, range.start, FURTHEST_START);
    return block != 0 && blocks_size_at(blocks, block) >= range.end - block &&
           census_is_accounted(inventory, blocks, block);
}

static bool is_plain(const struct image *image, const uint8_t *page)
{
    for (size_t at = 0; at < PAGE_BYTES; at += WORD) {
        uint64_t word = load_word(page + at);
        if (word >= PAGE_BYTES && image_offset(image, word) != UINT64_MAX &&
            image_mapped_length(image, word) > 0)
            return false;
    }
    return !glibc_may_start_mapping(load_word(page), load_word(page + WORD));
}

static bool is_held(const struct blocks *blocks, struct range range)
{
    for (uint64_t page = range.start; page < range.end; page += PAGE_BYTES)
        if (blocks_allocator_at(blocks, page) == NULL)
            return false;
    return true;
}

uint64_t suspicion_check_bulk(const struct inventory *inventory, const struct blocks *blocks)
{
    const struct image *image = inventory->image;
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, BUFFER_BYTES);
    uint64_t gone = 0;
    vec_each (range, &image->bulk) {
        bool may_be_table =
            ranges_overlap(&image->sparse, *range) && !is_in_an_object(inventory, blocks, *range);
        for (uint64_t at = range->start; at < range->end; at += BUFFER_BYTES) {
            uint64_t length = MIN(range->end - at, BUFFER_BYTES);
            if (!may_be_table && is_held(blocks, (struct range){at, at + length}))
                continue;
            const uint8_t *bytes = bulk_glimpse(image, at, length, buffer);
            gone += bytes == NULL ? length : 0;
            for (uint64_t page = 0; bytes != NULL && page < length; page += PAGE_BYTES)
                if (!is_plain(image, bytes + page))
                    bulk_miss(image, (struct range){at + page, at + page + PAGE_BYTES});
        }
    }
    return gone;
}
