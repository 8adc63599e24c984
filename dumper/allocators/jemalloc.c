/* Finding the copies of jemalloc 5 in a process by their base blocks, and recording their blocks.
 */
#include "dumper/allocators/jemalloc.h"

#include "dumper/allocators/scan.h"

#define BASE_ALIGNMENT (2 * MIB)
#define MAX_ARENAS 4096
/* Each of an arena's base blocks is larger than the last, so these many are more than any memory.
 */
#define MAX_CHAIN 256

/* The block's record ends where the block does, which no copy of its bytes elsewhere would say. */
static bool is_base(const struct image *image, uint64_t base, struct jemalloc_format *format)
{
    uint64_t size = image_word(image, base);
    uint64_t unused = image_word(image, base + BASE_RECORD + RECORD_ADDRESS);
    return size % BASE_ALIGNMENT == 0 && unused > base && unused - base <= size &&
           unused + image_word(image, base + BASE_RECORD + RECORD_SIZE) == base + size &&
           size <= image_mapped_length(image, base) &&
           jemalloc_read_format(image_word(image, base + BASE_RECORD), format);
}

/* After the record in an arena's first block come the arena's number and its hooks, which are the
 * library's constants. The record's length depends on the size of a page. */
static const struct binary *find_home(const struct image *image, uint64_t base)
{
    for (int i = 0; i < MAX_CHAIN && image_word(image, base + BASE_PREVIOUS) != 0; i++)
        base = image_word(image, base + BASE_PREVIOUS);
    for (uint64_t at = RECORD_ALIGNMENT; at < PAGE_BYTES; at += RECORD_ALIGNMENT) {
        const struct binary *home =
            source_binary_at(image->source, image_word(image, base + at + WORD));
        if (home != NULL && image_u32(image, base + at) < MAX_ARENAS)
            return home;
    }
    return NULL;
}

static void read_copy(const struct block_reader *reader, const struct jemalloc_copy *copy)
{
    const struct block_reader own = block_reader_of_copy(reader, copy->home);
    AUTO_VEC vec_jemalloc_extent extents = {.budget = reader->image->budget};
    AUTO_VEC vec_u64 cached = {.budget = reader->image->budget};
    jemalloc_find_extents(reader->image, copy, &extents);
    vec_each (base, &copy->bases)
        block_reader_hold(&own, *base);
    vec_each (extent, &extents)
        block_reader_hold(&own, extent->range);
    jemalloc_find_cached(&own, copy, &cached);
    vec_each (extent, &extents) {
        if (extent->count == 0)
            continue;
        struct pool pool = {
            .range = extent->range,
            .block_size = extent->block_size,
            .capacity = extent->count,
            .arena = (uint32_t)reader->blocks->pools.count, /* each goes back by itself */
        };
        block_reader_add_pool(
            &own, pool,
            (struct pool_blocks){extent->first, extent->count, .used = extent->used,
                                 .free_bitmap = extent->free_bitmap, .cached = &cached});
    }
}

typedef VEC(struct jemalloc_copy) vec_copy;

static struct jemalloc_copy *copy_in(vec_copy *copies, const struct binary *home,
                                     struct jemalloc_format format)
{
    vec_each (copy, copies)
        if (copy->home == home && copy->format.is_before_5_3 == format.is_before_5_3 &&
            copy->format.quantum == format.quantum)
            return copy;
    vec_push(copies, (struct jemalloc_copy){.home = home, .format = format});
    return vec_last(copies);
}

static void read_copies(const struct block_reader *reader)
{
    const struct image *image = reader->image;
    AUTO_VEC vec_copy copies = {0};
    struct scan scan = scan_image(image, BASE_ALIGNMENT);
    for (uint64_t base; scan_next(&scan, &base);) {
        struct jemalloc_format format;
        if (!is_base(image, base, &format))
            continue;
        struct jemalloc_copy *copy = copy_in(&copies, find_home(image, base), format);
        scan.left.start = base + image_word(image, base);
        vec_push(&copy->bases, (struct range){base, scan.left.start});
    }
    vec_each (copy, &copies) {
        read_copy(reader, copy);
        vec_free(&copy->bases);
    }
}

const struct allocator jemalloc_allocator = {
    .name = "jemalloc",
    .role = ALLOCATOR_MALLOC,
    .in_use = CATEGORY_MALLOC_OTHER,
    .free = CATEGORY_MALLOC_FREE,
    .begin = read_copies,
};
