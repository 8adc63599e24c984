#include "dumper/accounting/fragmentation.h"

/* An arena is nearly empty if less than one part in this many is in use. */
#define SPARSE 4

struct arena {
    struct range range;
    uint64_t resident;
    uint64_t used;
};

static bool is_pythons(const struct pool *pool)
{
    return pool->allocator->role == ALLOCATOR_PYTHON;
}

static void count_classes(const struct blocks *blocks, struct heap *heap)
{
    AUTO_MAP rows = {0};
    vec_each (pool, &blocks->pools) {
        if (!is_pythons(pool) || pool->used == 0)
            continue;
        uint32_t *row = map_entry(&rows, pool->block_size);
        if (*row == NONE) {
            *row = (uint32_t)heap->size_classes.count;
            vec_push(&heap->size_classes, (struct heap_size_class){.block_size = pool->block_size});
        }
        heap->size_classes.items[*row].pools++;
        heap->size_classes.items[*row].used += pool->used;
        heap->size_classes.items[*row].capacity += pool->capacity;
    }
}

/* The arena's free bytes are shared out among the objects in it. `*next` is the first object that
 * is not below it. */
static void blame(const struct arena *arena, const struct heap *heap, uint32_t *next, vec_pin *pins)
{
    while (*next < heap->count && heap->address[*next] < arena->range.start)
        ++*next;
    uint32_t first = *next;
    while (*next < heap->count && heap->address[*next] < arena->range.end)
        ++*next;
    for (uint32_t id = first; id < *next; id++)
        vec_push(pins, (struct pin){id, (arena->resident - arena->used) / (*next - first)});
}

static uint64_t resident_in(const struct image *image, struct range range)
{
    uint64_t bytes = 0;
    for (uint64_t page = range.start; page < range.end; page += PAGE_BYTES)
        bytes += image_page(image, page) != NONE ? PAGE_BYTES : 0;
    return bytes;
}

/* The pools from `*next` on that can be given back only together. */
static struct arena read_arena(const struct blocks *blocks, size_t *next)
{
    const struct pool *first = &blocks->pools.items[*next];
    struct arena arena = {.range = first->range};
    do {
        const struct pool *pool = &blocks->pools.items[(*next)++];
        arena.range.end = pool->range.end;
        arena.resident += resident_in(blocks->image, pool->range);
        arena.used += pool->used * pool->block_size;
    } while (*next < blocks->pools.count &&
             blocks->pools.items[*next].allocator == first->allocator &&
             blocks->pools.items[*next].arena == first->arena);
    return arena;
}

void fragmentation_record(const struct blocks *blocks, struct heap *heap, vec_pin *pins)
{
    count_classes(blocks, heap);
    pins->budget = heap->budget;
    int64_t arenas = 0;
    int64_t sparse = 0;
    uint32_t object = 0;
    for (size_t pool = 0; pool < blocks->pools.count;) {
        bool counts = is_pythons(&blocks->pools.items[pool]);
        struct arena arena = read_arena(blocks, &pool);
        arenas += counts;
        if (counts && arena.used * SPARSE < arena.resident) {
            blame(&arena, heap, &object, pins);
            sparse++;
        }
    }
    facts_set(&heap->facts, arenas, arenas);
    facts_set(&heap->facts, sparse_arenas, sparse);
}

void fragmentation_record_survivors(const vec_pin *pins, struct heap *heap)
{
    AUTO_MAP rows = {0};
    vec_each (pin, pins) {
        uint32_t holder = heap->holders.of_node[pin->object];
        uint32_t *row = map_entry(&rows, (uint64_t)holder << 32 | heap->type[pin->object]);
        if (*row == NONE) {
            *row = (uint32_t)heap->survivors.count;
            vec_push(&heap->survivors, (struct heap_survivor){holder, heap->type[pin->object],
                                                              .example = pin->object});
        }
        heap->survivors.items[*row].count++;
        heap->survivors.items[*row].size += heap->size[pin->object];
        heap->survivors.items[*row].pinned += pin->bytes;
    }
}
