#include "dumper/watch/observations.h"

/* The object at an address, if it has that type; or NONE. */
static uint32_t find_object(const struct heap *heap, uint64_t address, uint64_t type)
{
    const uint64_t *found =
        bsearch(&address, heap->address, heap->count, sizeof address, compare_u64);
    if (found == NULL)
        return NONE;
    const uint32_t id = (uint32_t)(found - heap->address);
    const uint32_t type_object = heap->types.items[heap->type[id]].object;
    return type_object == NONE || heap->address[type_object] == type ? id : NONE;
}

static uint32_t depth_of(const struct observations *observations, uint32_t stack)
{
    return (uint32_t)(intern_length(&observations->stacks, stack) / sizeof(struct detail));
}

/* With the heap's strings. */
static struct detail frame_of(const struct observations *observations, uint32_t stack,
                              uint32_t depth, struct heap *heap)
{
    struct detail frame;
    memcpy(&frame, intern_text(&observations->stacks, stack) + depth * sizeof frame, sizeof frame);
    frame.name = heap_string(heap, intern_text(&observations->strings, frame.name));
    frame.file = heap_string(heap, intern_text(&observations->strings, frame.file));
    return frame;
}

static void join_writes(const struct observations *observations, struct heap *heap)
{
    AUTO_FREE uint32_t *row_of = NEW_ARRAY(NULL, uint32_t, observations->watched.count);
    for (size_t i = 0; i < observations->watched.count; i++) {
        const struct watched_object *seen = &observations->watched.items[i];
        const uint32_t object = find_object(heap, seen->object, seen->type);
        row_of[i] = object != NONE ? (uint32_t)heap->watched.count : NONE;
        if (object != NONE)
            vec_push(&heap->watched,
                     (struct heap_watched){object, seen->measure, seen->change, seen->seconds});
    }
    AUTO_MAP known = {0};
    vec_each (sum, &observations->writes) {
        if (row_of[sum->watched] == NONE)
            continue;
        vec_push(&heap->writers,
                 (struct heap_writer){row_of[sum->watched], sum->stack, sum->writes, sum->net});
        if (map_get(&known, sum->stack) != NONE)
            continue;
        *map_entry(&known, sum->stack) = 0;
        for (uint32_t depth = 0; depth < depth_of(observations, sum->stack); depth++)
            vec_push(&heap->writer_frames,
                     (struct heap_writer_frame){
                         sum->stack, depth,
                         heap_add_detail(heap, frame_of(observations, sum->stack, depth, heap))});
    }
}

static uint32_t trace_for(const struct observations *observations, uint32_t stack,
                          struct map *trace_of, struct heap *heap)
{
    uint32_t *trace = map_entry(trace_of, stack);
    if (*trace != NONE)
        return *trace;
    *trace = (uint32_t)heap->traces.count;
    vec_push(&heap->traces, (struct heap_trace){0});
    for (uint32_t depth = 0; depth < depth_of(observations, stack); depth++) {
        const struct detail frame = frame_of(observations, stack, depth, heap);
        vec_push(&heap->trace_frames,
                 (struct heap_trace_frame){*trace, depth, frame.file, frame.line});
    }
    return *trace;
}

/* Bursts start by the clock, so samples tell nothing of rates. But a holder's objects can be shared
 * out as its samples are. Those that are gathered up have nothing in common, and stand for
 * themselves. */
static void share_out(struct heap *heap, const uint64_t *samples_of_holder)
{
    vec_each (row, &heap->sampled) {
        const struct holder *holder = &heap->holders.list.items[row->holder];
        if (!(holder->flags & HOLDER_IS_OTHER)) {
            row->count = holder->count * row->samples / samples_of_holder[row->holder];
            row->size = holder->size * row->samples / samples_of_holder[row->holder];
        }
        heap->traces.items[row->trace].count += row->count;
        heap->traces.items[row->trace].size += row->size;
    }
}

static void join_samples(const struct observations *observations, struct heap *heap)
{
    AUTO_MAP trace_of = {0};
    AUTO_MAP row_of = {0};
    AUTO_FREE uint64_t *samples_of_holder = NEW_ARRAY(NULL, uint64_t, heap->holders.list.count);
    heap->trace = NEW_ARRAY(heap->budget, uint32_t, heap->count);
    vec_each (sample, &observations->samples) {
        const uint32_t object = find_object(heap, sample->object, sample->type);
        if (object == NONE || depth_of(observations, sample->stack) == 0)
            continue;
        const uint32_t trace = trace_for(observations, sample->stack, &trace_of, heap);
        const uint32_t holder = heap->holders.of_node[object];
        uint32_t *row = map_entry(&row_of, (uint64_t)trace << 32 | holder);
        if (*row == NONE) {
            *row = (uint32_t)heap->sampled.count;
            vec_push(&heap->sampled, (struct heap_traced){trace, .holder = holder});
        }
        heap->sampled.items[*row].samples++;
        heap->sampled.items[*row].count++;
        heap->sampled.items[*row].size += heap->size[object];
        samples_of_holder[holder]++;
        heap->trace[object] = trace + 1;
    }
    share_out(heap, samples_of_holder);
}

void observations_join(const struct observations *observations, struct heap *heap)
{
    facts_set(&heap->facts, watch_seconds, observations->seconds);
    facts_set(&heap->facts, watch_cost_seconds, observations->cost);
    facts_set(&heap->facts, watch_limited, observations->was_limited);
    join_writes(observations, heap);
    /* tracemalloc, which may have been started since, has every object's stack. */
    if (!observations->is_sampled || heap->trace != NULL)
        return;
    facts_set(&heap->facts, sampled_births, observations->births);
    join_samples(observations, heap);
}

void observations_free(struct observations *observations)
{
    intern_free(&observations->strings);
    intern_free(&observations->stacks);
    vec_free(&observations->watched);
    vec_free(&observations->writes);
    vec_free(&observations->samples);
    text_free(&observations->notes);
}
