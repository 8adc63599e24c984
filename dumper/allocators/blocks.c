#include "dumper/allocators/blocks.h"

#include "dumper/allocators/block_reader.h"

/* Where another malloc has been preloaded, the C library's own still serves a few early calls. */
#define MOST_FOR_A_REPLACED_MALLOC (64 * KIB)

static void offer_page(struct block_reader *reader, uint64_t address, const uint8_t *taken_by)
{
    const struct blocks *blocks = reader->blocks;
    for (reader->index = 0; *taken_by == 0 && reader->index < blocks->usage.count; reader->index++)
        blocks->usage.items[reader->index].allocator->read(reader, address);
}

void blocks_find(struct blocks *blocks, const struct image *image, const struct layout *layout,
                 const struct allocator *const *allocators)
{
    *blocks = (struct blocks){
        .image = image,
        .pools.budget = image->budget,
        .usage_of_page = NEW_ARRAY(image->budget, uint8_t, image->page_count),
        .pool_of_page = NEW_ARRAY(image->budget, uint32_t, image->page_count),
    };
    address_set_init(&blocks->starts, image);
    for (; *allocators != NULL; allocators++)
        if ((*allocators)->suits == NULL || (*allocators)->suits(layout))
            vec_push(&blocks->usage, (struct allocator_usage){.allocator = *allocators});
    struct block_reader reader = {image, layout, blocks, 0};
    const uint8_t *taken_by = blocks->usage_of_page;
    vec_each (range, &image->data)
        for (uint64_t at = range->start; at < range->end; at += PAGE_BYTES)
            offer_page(&reader, at, taken_by++);
    for (reader.index = 0; reader.index < blocks->usage.count; reader.index++)
        if (blocks->usage.items[reader.index].allocator->finish != NULL)
            blocks->usage.items[reader.index].allocator->finish(&reader);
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

struct allocator_usage blocks_usage(const struct blocks *blocks, enum allocator_role role)
{
    struct allocator_usage sum = {0};
    uint64_t most = 0;
    vec_each (usage, &blocks->usage) {
        if (usage->allocator->role != role || usage->held == 0)
            continue;
        if (sum.allocator == NULL || usage->in_use > most) {
            sum.allocator = usage->allocator;
            most = usage->in_use;
        }
        sum.blocks += usage->blocks;
        sum.in_use += usage->in_use;
        sum.cached += usage->cached;
        sum.held += usage->held;
    }
    return sum;
}

/* A library that merely brings its own allocator along leaves the process's in use. */
struct process_malloc blocks_identify_malloc(const struct blocks *blocks)
{
    struct allocator_usage read = blocks_usage(blocks, ALLOCATOR_MALLOC);
    const char *library = allocator_find_library(blocks->image->source);
    if (read.allocator != NULL && (library == NULL || read.in_use > MOST_FOR_A_REPLACED_MALLOC))
        return (struct process_malloc){read.allocator->name, true};
    return (struct process_malloc){library != NULL ? library : "unknown", false};
}

void blocks_free(struct blocks *blocks)
{
    address_set_free(&blocks->starts);
    vec_free(&blocks->usage);
    vec_free(&blocks->pools);
    memory_free(blocks->usage_of_page);
    memory_free(blocks->pool_of_page);
    *blocks = (struct blocks){0};
}
