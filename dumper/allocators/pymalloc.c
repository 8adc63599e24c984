/* pymalloc, which serves blocks of up to 512 bytes from aligned pools. */
#include "dumper/allocators/block_reader.h"
#include "dumper/image/bulk.h"

#define SIZE_STEP 16
#define SIZE_CLASSES 32
#define POOLS_PER_ARENA 64

/* The same in every version. */
struct pool_header {
    uint32_t used;
    uint32_t unused;
    uint64_t free_list;
    uint64_t next_pool;
    uint64_t previous_pool;
    uint32_t arena;
    uint32_t size_class;
    uint32_t next_offset; /* the blocks from here on have never been used */
    uint32_t last_offset;
};

static void read_pool(const struct block_reader *reader, uint64_t address)
{
    uint64_t pool_size = reader->layout->pool_size;
    struct pool_header header;
    if (address % pool_size != 0)
        return;
    memcpy(&header, image_bytes(reader->image, address, sizeof header), sizeof header);
    uint64_t size = ((uint64_t)header.size_class + 1) * SIZE_STEP;
    if (header.size_class >= SIZE_CLASSES || header.last_offset != pool_size - size ||
        header.next_offset < sizeof header || header.next_offset > pool_size ||
        (header.next_offset - sizeof header) % size != 0 ||
        image_mapped_length(reader->image, address) < pool_size)
        return;
    struct pool pool = {
        .range = {address, address + pool_size},
        .block_size = size,
        .capacity = (uint32_t)((pool_size - sizeof header) / size),
        .arena = header.arena,
    };
    uint64_t count = header.used == 0 ? 0 : (header.next_offset - sizeof header) / size;
    block_reader_hold(reader, pool.range);
    block_reader_add_pool(reader, pool,
                          (struct pool_blocks){address + sizeof header, count, &header.free_list,
                                               count > 0, .used = header.used});
}

/* So many zeros pass for bulk data, and the range can also reach into another allocator's. */
static void hold_zeros(const struct block_reader *reader, struct range range)
{
    uint8_t buffer[PAGE_BYTES];
    for (uint64_t page = range.start; page < range.end; page += PAGE_BYTES) {
        if (image_page(reader->image, page) == NONE ||
            blocks_allocator_at(reader->blocks, page) != NULL)
            continue;
        const uint8_t *bytes = bulk_glimpse(reader->image, page, PAGE_BYTES, buffer);
        if (bytes != NULL && bytes_are_zeros(bytes, PAGE_BYTES))
            block_reader_hold(reader, (struct range){page, page + PAGE_BYTES});
    }
}

/* An arena is cut into pools from its start, as they are needed. The rest has no headers, but a
 * huge page or mlockall makes it resident, and it would then pass for memory in use. */
static void hold_rest_of_arenas(const struct block_reader *reader)
{
    const struct allocator *self = reader->blocks->usage.items[reader->index].allocator;
    struct range rest = {0};
    uint32_t arena = 0;
    vec_each (pool, &reader->blocks->pools) {
        if (pool->allocator != self)
            continue;
        if (pool->arena != arena || pool->range.start >= rest.end) {
            hold_zeros(reader, (struct range){rest.start, MIN(rest.end, pool->range.start)});
            arena = pool->arena;
            rest.end = pool->range.start + POOLS_PER_ARENA * reader->layout->pool_size;
        }
        rest.start = pool->range.end;
    }
    hold_zeros(reader, rest);
}

static bool suits(const struct layout *layout)
{
    return !layout->free_threaded;
}

const struct allocator pymalloc_allocator = {
    .name = "pymalloc",
    .role = ALLOCATOR_PYTHON,
    .in_use = CATEGORY_POOL_OTHER,
    .free = CATEGORY_POOL_FREE,
    .suits = suits,
    .read = read_pool,
    .finish = hold_rest_of_arenas,
};
