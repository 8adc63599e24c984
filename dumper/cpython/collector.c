#include "dumper/cpython/collector.h"

/* The low bits of a list's links are flags. */
#define LINK_MASK (~(uint64_t)3)

/* Walks one way until a link is not returned, and says whether it came round. Objects are linked
 * and unlinked in several stores, so a thread can be stopped between them. */
static bool walk_list(struct collector *collector, struct address_set *seen, uint64_t head,
                      uint64_t generation, uint64_t forward)
{
    const struct image *image = seen->image;
    uint64_t backward = WORD - forward;
    for (uint64_t at = head;;) {
        uint64_t next = image_word(image, at + forward) & LINK_MASK;
        bool returned = (image_word(image, next + backward) & LINK_MASK) == at;
        if (next == head)
            return returned;
        /* A collection keeps counts in the backward links. */
        if ((!returned && !collector->collecting) || !address_set_add(seen, next))
            return false;
        vec_push(&collector->tracked, (next + 2 * WORD) | generation);
        collector->frozen += generation == COLLECTOR_FROZEN;
        at = next;
    }
}

/* A collection keeps counts in the backward links of all but the head, and a thread can be stopped
 * with either half of a link made. */
static bool is_list_head(const struct python *python, uint64_t head)
{
    uint64_t first = python_word(python, head) & LINK_MASK;
    uint64_t last = python_word(python, head + WORD) & LINK_MASK;
    return (python_word(python, first + WORD) & LINK_MASK) == head ||
           (python_word(python, last) & LINK_MASK) == head;
}

/* Where the generations are, or 0. Debian 13 aligns a head to 4 bytes, which moves them. */
static uint64_t find_generations(const struct python *python, uint64_t gc)
{
    const struct layout *layout = python->layout;
    for (int64_t at = 0; at < layout->gc_permanent; at += sizeof(uint32_t)) {
        int heads = 0;
        for (int i = 0; i < COLLECTOR_GENERATIONS; i++)
            heads += is_list_head(python, gc + at + i * layout->gc_generation_size);
        if (heads == COLLECTOR_GENERATIONS)
            return gc + at;
    }
    return 0;
}

/* Without the lists, the figures are where the tables have them. */
static uint64_t generation_at(const struct python *python, uint64_t gc, int generation)
{
    const struct layout *layout = python->layout;
    uint64_t first = layout->free_threaded ? 0 : find_generations(python, gc);
    return (first != 0 ? first : gc + layout->gc_generations) +
           generation * layout->gc_generation_size;
}

static void read_lists(struct collector *collector, struct address_set *seen,
                       const struct python *python, uint64_t gc)
{
    if (!address_set_add(seen, gc))
        return; /* in 3.8 all interpreters share a collector */
    for (int generation = 0; generation <= COLLECTOR_FROZEN; generation++) {
        uint64_t head = generation == COLLECTOR_FROZEN ? gc + python->layout->gc_permanent
                                                       : generation_at(python, gc, generation);
        if (walk_list(collector, seen, head, generation, 0))
            continue;
        collector->torn = true;
        if (!collector->collecting)
            walk_list(collector, seen, head, generation, WORD);
    }
}

void collector_read(struct collector *collector, const struct python *python,
                    const struct image *image, const struct runtime_state *state)
{
    const struct layout *layout = python->layout;
    *collector = (struct collector){.tracked.budget = image->budget, .torn = state->torn};
    vec_each (interpreter, &state->interpreters) {
        uint64_t gc = runtime_gc_state(python->runtime, interpreter->address);
        collector->collecting |= python_u32(python, gc + layout->gc_collecting) != 0;
    }
    if (layout->free_threaded)
        return;
    CLEANUP(address_set_free) struct address_set seen;
    address_set_init(&seen, image);
    vec_each (interpreter, &state->interpreters)
        read_lists(collector, &seen, python,
                   runtime_gc_state(python->runtime, interpreter->address));
    collector->count = collector->tracked.count;
}

void collector_free(struct collector *collector)
{
    vec_free(&collector->tracked);
}

struct collector_statistics collector_find_statistics(const struct python *python, uint64_t gc,
                                                      int generation)
{
    const struct layout *layout = python->layout;
    uint64_t stats = gc + layout->gc_stats;
    if (layout->gc_old_rings == ABSENT)
        return (struct collector_statistics){stats + generation * layout->gc_stats_size, 0};
    uint64_t rings = python_word(python, stats);
    if (generation == 0)
        return (struct collector_statistics){rings, layout->gc_young_ring_length};
    return (struct collector_statistics){rings + layout->gc_old_rings +
                                             (generation - 1) * layout->gc_old_ring_size,
                                         layout->gc_old_ring_length};
}

static int64_t read_collections(const struct python *python, uint64_t gc, int generation)
{
    const struct layout *layout = python->layout;
    const struct collector_statistics found = collector_find_statistics(python, gc, generation);
    uint32_t newest = 0;
    for (int64_t i = 0; i < MAX(found.ring_length, 1); i++) {
        uint32_t count = python_u32(python, found.address + i * layout->gc_stats_size +
                                                layout->gc_stats_collections);
        newest = MAX(newest, count);
    }
    return newest;
}

struct collector_figures collector_read_figures(const struct python *python, uint64_t interpreter)
{
    const struct layout *layout = python->layout;
    uint64_t gc = runtime_gc_state(python->runtime, interpreter);
    struct collector_figures figures = {
        .enabled = python_u32(python, gc + layout->gc_enabled) != 0,
        .garbage = (uint32_t)object_length(python, python_word(python, gc + layout->gc_garbage)),
    };
    for (int i = 0; i < COLLECTOR_GENERATIONS; i++) {
        uint64_t generation = generation_at(python, gc, i);
        figures.thresholds[i] =
            (int32_t)python_u32(python, generation + layout->gc_generation_threshold);
        figures.counts[i] = (int32_t)python_u32(python, generation + layout->gc_generation_count);
        figures.collections[i] = read_collections(python, gc, i);
    }
    return figures;
}
