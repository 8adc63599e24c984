#include "dumper/derive/totals.h"

enum grouping {
    BY_TYPE,
    BY_NAME,
    BY_MODULE,
    BY_GENERATION,
    GROUPINGS,
};

struct sum {
    struct tally tally;
    uint32_t covered_until; /* the end of the last subtree that was added to `retained` */
    uint32_t name;
    enum grouping grouping;
};

struct sums {
    const struct heap *heap;
    const uint32_t *of_type; /* by type and grouping */
    const uint32_t *of_generation;
    VEC(struct sum) list;
    struct map by_key;
};

static uint32_t sum_for(struct sums *sums, enum grouping grouping, uint32_t name)
{
    uint32_t *index = map_entry(&sums->by_key, (uint64_t)grouping << 32 | name);
    if (*index == NONE) {
        *index = (uint32_t)sums->list.count;
        vec_push(&sums->list, (struct sum){.name = name, .grouping = grouping});
    }
    return *index;
}

static struct sum *sum_of(const struct sums *sums, uint32_t id, enum grouping grouping)
{
    const struct heap *heap = sums->heap;
    return &sums->list.items[grouping == BY_GENERATION
                                 ? sums->of_generation[heap->flags[id] & OBJECT_GENERATION]
                                 : sums->of_type[(size_t)heap->type[id] * GROUPINGS + grouping]];
}

/* It counts for its first user's groups. `at` is its dominator's place in the order of those. */
static void add_share(const struct sums *sums, const struct share *share, uint32_t at)
{
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        struct sum *sum = sum_of(sums, share->example, grouping);
        sum->tally.native += share->native.bytes;
        sum->tally.native_retained += at >= sum->covered_until ? share->native.bytes : 0;
    }
}

/* An object inside the subtree of another of its group is in that one's retained size already. */
static void add_object(const struct sums *sums, uint32_t id, uint32_t at, uint32_t subtree_length)
{
    const struct heap *heap = sums->heap;
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        struct sum *sum = sum_of(sums, id, grouping);
        sum->tally.count++;
        sum->tally.size += heap->size[id];
        sum->tally.native += heap->native != NULL ? heap->native[id] : 0;
        if (at >= sum->covered_until) {
            sum->tally.retained += heap->retained[id];
            sum->tally.native_retained += heap->native != NULL ? heap->native_retained[id] : 0;
            sum->covered_until = at + subtree_length;
        }
    }
}

static void add_objects(const struct sums *sums, const uint32_t *subtree_length)
{
    const struct heap *heap = sums->heap;
    const struct share *shares = heap->shares.list.items;
    AUTO_MAP first_share = {.budget = heap->budget}; /* by dominator */
    AUTO_FREE uint32_t *next_share = NEW_ARRAY(heap->budget, uint32_t, heap->shares.list.count);
    for (uint32_t share = 0; share < heap->shares.list.count; share++) {
        uint32_t *first = map_entry(&first_share, shares[share].dominator);
        next_share[share] = *first;
        *first = share;
    }
    for (uint32_t share = map_get(&first_share, NONE); share != NONE; share = next_share[share])
        add_share(sums, &shares[share], UINT32_MAX);
    for (uint32_t at = 0; at < heap->dominators.count; at++) {
        uint32_t id = heap->dominators.order[at];
        add_object(sums, id, at, subtree_length[id]);
        if (heap->native != NULL && heap->native_retained[id] > 0)
            for (uint32_t share = map_get(&first_share, id); share != NONE;
                 share = next_share[share])
                add_share(sums, &shares[share], at);
    }
}

static const char *const generations[] = {"untracked", "0", "1", "2", "frozen"};

void totals_name_generations(struct heap *heap)
{
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        heap_string(heap, generations[i]);
}

void totals_record(struct heap *heap, const uint32_t *subtree_length)
{
    static const char *const groupings[] = {NULL, "type", "module", "generation"};
    struct sums sums = {.heap = heap};
    uint32_t of_generation[OBJECT_GENERATION + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        of_generation[i] = sum_for(&sums, BY_GENERATION, heap_string(heap, generations[i]));
    AUTO_FREE uint32_t *of_type = NEW_ARRAY(NULL, uint32_t, heap->types.count * GROUPINGS);
    for (size_t id = 0; id < heap->types.count; id++) {
        of_type[id * GROUPINGS + BY_TYPE] = sum_for(&sums, BY_TYPE, (uint32_t)id);
        of_type[id * GROUPINGS + BY_NAME] = sum_for(&sums, BY_NAME, heap->types.items[id].name);
        of_type[id * GROUPINGS + BY_MODULE] =
            sum_for(&sums, BY_MODULE, heap->types.items[id].module);
    }
    sums.of_type = of_type;
    sums.of_generation = of_generation;
    add_objects(&sums, subtree_length);

    uint64_t size = 0;
    uint64_t native = 0;
    vec_each (sum, &sums.list) {
        if (sum->grouping == BY_TYPE) {
            heap->types.items[sum->name].tally = sum->tally;
            size += sum->tally.size;
            native += sum->tally.native;
        } else if (sum->tally.count > 0) {
            vec_push(&heap->totals,
                     (struct heap_total){groupings[sum->grouping], sum->name, sum->tally});
        }
    }
    vec_each (thread, &heap->threads)
        native += thread->native.bytes;
    facts_set(&heap->facts, objects, heap->count);
    facts_set(&heap->facts, references, graph_edge_count(&heap->graph));
    facts_set(&heap->facts, native, native);
    facts_set(&heap->facts, size, size);
    vec_free(&sums.list);
    map_free(&sums.by_key);
}
