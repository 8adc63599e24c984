#include "dumper/allocators/blocks.h"

#include "dumper/allocators/block_reader.h"
#include "dumper/image/bulk.h"

/* Where another malloc has been preloaded, the C library's own still serves a few early calls. */
#define MOST_FOR_A_REPLACED_MALLOC (64 * KIB)
/* Python makes hundreds as it starts. A few large ones are data that looks like their headers. */
#define FEWEST_BLOCKS_OF_A_BUSY_MALLOC 16

/* To the first `count` allocators, until one takes it. */
static void offer_page(struct block_reader *reader, size_t count, uint64_t address,
                       const uint8_t *taken_by)
{
    for (reader->index = 0; *taken_by == 0 && reader->index < count; reader->index++) {
        const struct allocator *allocator = reader->blocks->usage.items[reader->index].allocator;
        if (allocator->read != NULL)
            allocator->read(reader, address);
    }
}

/* Only damaged records make them overlap. */
static void sort_unanchored(vec_range *ranges)
{
    vec_sort(ranges, compare_u64);
    size_t kept = 0;
    vec_each (range, ranges)
        if (kept == 0 || range->start >= ranges->items[kept - 1].end)
            ranges->items[kept++] = *range;
    ranges->count = kept;
}

void blocks_find(struct blocks *blocks, const struct image *image, const struct layout *layout,
                 const struct allocator *const *allocators)
{
    *blocks = (struct blocks){
        .image = image,
        .unanchored.budget = image->budget,
        .pools.budget = image->budget,
        .usage_of_page = NEW_ARRAY(image->budget, uint8_t, image->page_count),
        .pool_of_page = NEW_ARRAY(image->budget, uint32_t, image->page_count),
    };
    address_set_init(&blocks->starts, image);
    for (; *allocators != NULL; allocators++)
        if ((*allocators)->suits == NULL || (*allocators)->suits(layout))
            vec_push(&blocks->usage, (struct allocator_usage){.allocator = *allocators});
    size_t count = blocks->usage.count;
    struct block_reader reader = {image, layout, blocks, 0};
    for (reader.index = 0; reader.index < count; reader.index++)
        if (blocks->usage.items[reader.index].allocator->begin != NULL)
            blocks->usage.items[reader.index].allocator->begin(&reader);
    const uint8_t *taken_by = blocks->usage_of_page;
    vec_each (range, &image->data)
        for (uint64_t at = range->start; at < range->end; at += PAGE_BYTES, taken_by++)
            if (*taken_by == 0 && !bulk_has(image, at))
                offer_page(&reader, count, at, taken_by);
    for (reader.index = 0; reader.index < count; reader.index++)
        if (blocks->usage.items[reader.index].allocator->finish != NULL)
            blocks->usage.items[reader.index].allocator->finish(&reader);
    sort_unanchored(&blocks->unanchored);
}

uint64_t blocks_size_at(const struct blocks *blocks, uint64_t address)
{
    return address_set_has(&blocks->starts, address) ? blocks_get(blocks, address).size : 0;
}

const struct allocator *blocks_allocator_at(const struct blocks *blocks, uint64_t address)
{
    uint32_t page = image_page(blocks->image, address);
    uint8_t taken_by = page != NONE ? blocks->usage_of_page[page] : 0;
    return taken_by != 0 ? blocks->usage.items[taken_by - 1].allocator : NULL;
}

/* Of the copies, only those that `home` has count. */
static struct allocator_usage sum_usage(const struct blocks *blocks, enum allocator_role role,
                                        const struct binary *home)
{
    struct allocator_usage sum = {0};
    uint64_t most = 0;
    vec_each (usage, &blocks->usage) {
        if (usage->allocator->role != role || usage->held == 0 ||
            (usage->is_copy && (home == NULL || usage->home != home)))
            continue;
        if (sum.allocator == NULL || usage->in_use > most) {
            sum.allocator = usage->allocator;
            sum.is_copy = usage->is_copy;
            most = usage->in_use;
        }
        sum.blocks += usage->blocks;
        sum.in_use += usage->in_use;
        sum.cached += usage->cached;
        sum.held += usage->held;
    }
    return sum;
}

static bool is_busy(struct allocator_usage usage)
{
    return usage.in_use > MOST_FOR_A_REPLACED_MALLOC &&
           usage.blocks >= FEWEST_BLOCKS_OF_A_BUSY_MALLOC;
}

/* The library, or else the program, that may have replaced the C library's malloc; or NULL if that
 * is busy. A library that merely brings its own allocator along leaves it so. */
static const struct binary *find_replacement(const struct blocks *blocks)
{
    const struct source *source = blocks->image->source;
    if (is_busy(sum_usage(blocks, ALLOCATOR_MALLOC, NULL)))
        return NULL;
    const struct binary *library = allocator_find_library(source).binary;
    return library != NULL ? library : source->binaries.items;
}

struct allocator_usage blocks_usage(const struct blocks *blocks, enum allocator_role role)
{
    return sum_usage(blocks, role, find_replacement(blocks));
}

struct process_malloc blocks_identify_malloc(const struct blocks *blocks)
{
    struct allocator_usage read = blocks_usage(blocks, ALLOCATOR_MALLOC);
    const char *library = allocator_find_library(blocks->image->source).name;
    if (read.allocator != NULL && (library == NULL || read.is_copy || is_busy(read)))
        return (struct process_malloc){read.allocator->name, true};
    return (struct process_malloc){library != NULL ? library : "unknown", false};
}

void blocks_free(struct blocks *blocks)
{
    address_set_free(&blocks->starts);
    vec_free(&blocks->usage);
    vec_free(&blocks->unanchored);
    vec_free(&blocks->pools);
    memory_free(blocks->usage_of_page);
    memory_free(blocks->pool_of_page);
    *blocks = (struct blocks){0};
}
