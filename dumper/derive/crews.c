#include "dumper/derive/crews.h"

/* One shared object could be a coincidence. */
#define FEWEST_LINKS 2

struct finder {
    const struct heap *heap;
    const uint8_t *traits;
    struct crew_member *members;
    uint32_t *entry_frame; /* by thread; NONE if it has no frames */
    uint32_t *first;       /* by thread: the first that runs its function */
    uint32_t *count;       /* by such a first one: how many do */
};

static bool is_plumbing(const struct heap *heap, uint32_t detail)
{
    return string_ends_with(heap_text(heap, heap_detail(heap, detail).file), "/threading.py");
}

/* A thread's frames are side by side, the innermost first. A Timer has only threading.py's. */
static void read_stacks(struct finder *finder, uint64_t *hashes)
{
    const struct heap *heap = finder->heap;
    for (uint32_t id = 0; id < heap->frames.count; id++) {
        const struct heap_frame *frame = &heap->frames.items[id];
        struct crew_member *member = &finder->members[frame->thread];
        hashes[frame->thread] = hash_mix(hashes[frame->thread] + frame->detail + 1);
        bool is_telling = !is_plumbing(heap, frame->detail);
        bool has_telling = frame->depth > 0 && !is_plumbing(heap, member->waits_at);
        if (frame->depth == 0 || (is_telling && !has_telling))
            member->waits_at = frame->detail;
        const char *function = heap_text(heap, heap_detail(heap, frame->detail).name);
        if (frame->depth == 0 || is_telling ||
            (!has_telling && !string_starts_with(string_after_last(function, '.'), "_bootstrap"))) {
            member->entry = frame->detail;
            finder->entry_frame[frame->thread] = id;
        }
    }
}

static uint32_t first_with(struct map *firsts, uint64_t key, uint32_t thread)
{
    uint32_t *first = map_entry(firsts, key);
    return *first = MIN(*first, thread);
}

/* The first thread that runs the function whose frame has this variable, if that is a thread's
 * entry and the object could be a pool's own; or NONE. */
static uint32_t function_of(const struct finder *finder, const struct heap_local *local)
{
    const struct heap *heap = finder->heap;
    uint32_t thread = heap->frames.items[local->frame].thread;
    bool is_telling = !(heap->flags[local->object] & OBJECT_IMMORTAL) &&
                      heap->graph.first[local->object + 1] > heap->graph.first[local->object] &&
                      !(finder->traits[heap->type[local->object]] & TRAIT_DEFINITION);
    return finder->entry_frame[thread] == local->frame && is_telling ? finder->first[thread] : NONE;
}

static uint32_t leader_of(const struct finder *finder, uint32_t thread)
{
    while (finder->members[thread].leader != thread)
        thread = finder->members[thread].leader;
    return thread;
}

static void join(struct finder *finder, uint32_t one, uint32_t other)
{
    one = leader_of(finder, one);
    other = leader_of(finder, other);
    if (finder->count[one] > finder->count[other] ||
        (finder->count[one] == finder->count[other] && one < other))
        finder->members[other].leader = one;
    else
        finder->members[one].leader = other;
}

static uint32_t increment(struct map *counts, uint64_t key)
{
    return ++*map_entry(counts, key) + 1; /* a new entry is NONE, which is one below 0 */
}

/* An object that all of a function's threads have, such as an event that stops the program, says
 * nothing about which were started together. */
static void join_pools(struct finder *finder)
{
    const struct heap *heap = finder->heap;
    AUTO_MAP function_with = {.budget = heap->budget}; /* by object: the first to have it */
    AUTO_MAP uses = {.budget = heap->budget};          /* by function and object */
    AUTO_MAP links = {.budget = heap->budget};         /* by two functions */
    vec_each (local, &heap->locals) {
        uint32_t function = function_of(finder, local);
        if (function == NONE)
            continue;
        first_with(&function_with, local->object, function);
        increment(&uses, (uint64_t)function << 32 | local->object);
    }
    vec_each (local, &heap->locals) {
        uint32_t function = function_of(finder, local);
        uint32_t other = map_get(&function_with, local->object);
        if (function == NONE || function == other)
            continue;
        uint32_t *used = map_entry(&uses, (uint64_t)function << 32 | local->object);
        if (*used + 1 < finder->count[function] &&
            increment(&links, (uint64_t)function << 32 | other) == FEWEST_LINKS)
            join(finder, function, other);
        *used = finder->count[function]; /* so that the object counts once */
    }
}

struct crew_member *crews_find(const struct heap *heap, const uint8_t *traits)
{
    uint32_t threads = (uint32_t)heap->threads.count;
    AUTO_FREE uint64_t *hashes = NEW_ARRAY(NULL, uint64_t, threads);
    AUTO_FREE uint32_t *entry_frame = NEW_ARRAY(NULL, uint32_t, threads);
    AUTO_FREE uint32_t *first = NEW_ARRAY(NULL, uint32_t, threads);
    AUTO_FREE uint32_t *count = NEW_ARRAY(NULL, uint32_t, threads);
    struct finder finder = {heap,        traits, NEW_ARRAY(NULL, struct crew_member, threads),
                            entry_frame, first,  count};
    for (uint32_t id = 0; id < threads; id++)
        entry_frame[id] = NONE;
    read_stacks(&finder, hashes);

    AUTO_MAP stacks = {0};
    AUTO_MAP functions = {0};
    for (uint32_t id = 0; id < threads; id++) {
        struct crew_member *member = &finder.members[id];
        struct detail entry = heap_detail(heap, member->entry);
        member->twin = first_with(&stacks, hashes[id], id);
        member->leader = first[id] =
            first_with(&functions, (uint64_t)entry.name << 32 | entry.file, id);
        count[first[id]]++;
    }
    join_pools(&finder);
    for (uint32_t id = 0; id < threads; id++)
        finder.members[id].leader = leader_of(&finder, id);
    return finder.members;
}
