#include "dumper/cpython/state.h"

#include "dumper/image/address_set.h"

#define GENERATIONS 3
/* The low bits of a list's links are flags. */
#define LINK_MASK (~(uint64_t)3)

/* Walks one way until a link is not returned, and says whether it came round. Objects are linked
 * and unlinked in several stores, so a thread can be stopped between them. */
static bool walk_list(struct state *state, struct address_set *seen, uint64_t head,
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
        if ((!returned && !state->collecting) || !address_set_add(seen, next))
            return false;
        vec_push(&state->tracked, (next + 2 * WORD) | generation);
        state->frozen += generation == GENERATION_FROZEN;
        at = next;
    }
}

static void read_lists(struct state *state, struct address_set *seen, const struct layout *layout,
                       uint64_t collector)
{
    for (uint64_t generation = 0; generation <= GENERATION_FROZEN; generation++) {
        uint64_t head =
            collector + layout->gc_generations + generation * layout->gc_generation_size;
        if (generation == GENERATION_FROZEN)
            head = collector + layout->gc_permanent;
        if (!address_set_add(seen, head))
            return; /* in 3.8 all interpreters share a collector */
        if (walk_list(state, seen, head, generation, 0))
            continue;
        state->torn = true;
        if (!state->collecting)
            walk_list(state, seen, head, generation, WORD);
    }
}

static void read_threads(struct state *state, struct address_set *seen,
                         const struct runtime *runtime, uint64_t interpreter)
{
    const struct image *image = seen->image;
    const struct layout *layout = &runtime->layout;
    uint64_t gil = layout->runtime_gil != ABSENT
                       ? runtime->address + layout->runtime_gil
                       : image_word(image, interpreter + layout->interpreter_gil);
    AUTO_VEC vec_u64 found = {0};
    uint64_t thread = image_word(image, interpreter + layout->interpreter_threads);
    for (; thread != 0; thread = image_word(image, thread + layout->thread_next)) {
        if (image_word(image, thread + layout->thread_interpreter) != interpreter ||
            !address_set_add(seen, thread)) {
            state->torn = true;
            break;
        }
        vec_push(&found, thread);
    }
    while (found.count > 0) {
        thread = vec_pop(&found);
        vec_push(&state->threads,
                 (struct thread){thread, interpreter,
                                 image_word(image, thread + layout->thread_ident), gil});
    }
}

static int compare_interpreters(const void *a, const void *b)
{
    return COMPARE(((const struct interpreter *)a)->id, ((const struct interpreter *)b)->id);
}

bool state_read(struct state *state, const struct image *image, const struct runtime *runtime,
                struct error *error)
{
    const struct layout *layout = &runtime->layout;
    *state = (struct state){.tracked.budget = image->budget};
    CLEANUP(address_set_free) struct address_set seen;
    address_set_init(&seen, image);
    uint64_t at = image_word(image, runtime->address + layout->runtime_interpreters);
    while (state->interpreters.count < MAX_INTERPRETERS && address_set_add(&seen, at)) {
        int64_t id = (int64_t)image_word(image, at + layout->interpreter_id);
        vec_push(&state->interpreters, (struct interpreter){at, id});
        state->collecting |=
            image_u32(image, runtime_gc_state(runtime, at) + layout->gc_collecting) != 0;
        at = image_word(image, at + layout->interpreter_next);
    }
    if (state->interpreters.count == 0) {
        (void)error_set(error,
                        "%s no longer runs the interpreter: it is exiting, or has started "
                        "another program",
                        image->source->name);
        return error_remedy(error, "Check that it is still the process you mean, and try again.");
    }
    vec_sort(&state->interpreters, compare_interpreters);
    vec_each (interpreter, &state->interpreters) {
        read_threads(state, &seen, runtime, interpreter->address);
        if (!layout->free_threaded)
            read_lists(state, &seen, layout, runtime_gc_state(runtime, interpreter->address));
    }
    return true;
}

bool state_has_modules(const struct state *state, const struct image *image,
                       const struct runtime *runtime)
{
    uint64_t field = state->interpreters.items[0].address + runtime->layout.interpreter_modules;
    return image_page(image, image_word(image, field)) != NONE;
}

static int64_t read_collections(const struct image *image, const struct layout *layout,
                                uint64_t collector, int generation)
{
    uint64_t stats = collector + layout->gc_stats;
    if (layout->gc_old_rings == ABSENT)
        return image_u32(image,
                         stats + generation * layout->gc_stats_size + layout->gc_stats_collections);
    uint64_t ring = image_word(image, stats);
    if (generation > 0)
        ring += layout->gc_old_rings + (generation - 1) * layout->gc_old_ring_size;
    int64_t length = generation > 0 ? layout->gc_old_ring_length : layout->gc_young_ring_length;
    uint32_t newest = 0;
    for (int64_t i = 0; i < length; i++) {
        uint32_t count =
            image_u32(image, ring + i * layout->gc_stats_size + layout->gc_stats_collections);
        newest = MAX(newest, count);
    }
    return newest;
}

void state_record_collector(const struct state *state, const struct image *image,
                            const struct runtime *runtime, struct heap *heap)
{
    const struct layout *layout = &runtime->layout;
    uint64_t collector = runtime_gc_state(runtime, state->interpreters.items[0].address);
    int32_t thresholds[GENERATIONS];
    int32_t counts[GENERATIONS];
    int64_t collections[GENERATIONS];
    for (int i = 0; i < GENERATIONS; i++) {
        uint64_t generation = collector + layout->gc_generations + i * layout->gc_generation_size;
        thresholds[i] = (int32_t)image_u32(image, generation + layout->gc_generation_threshold);
        counts[i] = (int32_t)image_u32(image, generation + layout->gc_generation_count);
        collections[i] = read_collections(image, layout, collector, i);
    }
    facts_set(&heap->facts, gc_threshold0, thresholds[0]);
    facts_set(&heap->facts, gc_threshold1, thresholds[1]);
    facts_set(&heap->facts, gc_threshold2, thresholds[2]);
    facts_set(&heap->facts, gc_count0, counts[0]);
    facts_set(&heap->facts, gc_count1, counts[1]);
    facts_set(&heap->facts, gc_count2, counts[2]);
    facts_set(&heap->facts, gc_collections0, collections[0]);
    facts_set(&heap->facts, gc_collections1, collections[1]);
    facts_set(&heap->facts, gc_collections2, collections[2]);
    uint64_t garbage = image_word(image, collector + layout->gc_garbage);
    facts_set(&heap->facts, gc_epoch, collections[0] + collections[1] + collections[2]);
    facts_set(&heap->facts, gc_enabled, image_u32(image, collector + layout->gc_enabled) != 0);
    facts_set(&heap->facts, gc_frozen, state->frozen);
    facts_set(&heap->facts, gc_garbage, image_u32(image, garbage + layout->object_length));
}

void state_free(struct state *state)
{
    vec_free(&state->interpreters);
    vec_free(&state->threads);
    vec_free(&state->tracked);
}
