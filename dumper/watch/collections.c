#include "dumper/watch/collections.h"

#include <xxhash.h>

#include "common/format.h"
#include "dumper/cpython/collector.h"
#include "dumper/cpython/type_object.h"

/* A compiler may make several copies of the collector's code, so there are two breakpoints. */
enum {
    COLLECTING_SLOT,
    SEARCH_SLOT,
    FIRST_GARBAGE_SLOT,
};

/* What gc.callbacks tell of an incremental collector's steps. */
#define STEP_GENERATION 1
/* A class's name can change, and another of the same short name can come to be at its address. */
#define NAMED_SECONDS 1.0
/* Of the target's time: about 1,000 collections and 150,000 objects a second. */
#define TIMES_SHARE 0.01
#define TYPES_SHARE 0.03
#define SECONDS_SAVED 0.2
#define TRAPS_SAVED 6000

struct follower {
    struct watcher *watcher;
    const struct collection_listener *listener;
    uint64_t gc;
    struct allowance times;
    struct allowance types;
    uint64_t places[SLOTS]; /* of the breakpoints, or 0 */
    unsigned place_count;   /* ever */
    bool needs_search;

    bool is_inside;
    struct collecting_hit start;
    bool is_counted;
    bool is_cut;
    VEC(struct garbage_count) counts;
    uint64_t epoch; /* of the latest that was seen, or 0 */
    uint64_t missed;

    struct intern_table names;
    struct map name_of;
    double named_since;
};

static void follower_free(struct follower *follower)
{
    vec_free(&follower->counts);
    intern_free(&follower->names);
    map_free(&follower->name_of);
}

static uint32_t name_type(struct follower *follower, const struct raw_type *type)
{
    const struct python *python = &follower->watcher->python;
    const size_t length = strnlen(type->name, sizeof type->name);
    uint32_t *id =
        map_entry(&follower->name_of, XXH3_64bits_withSeed(type->name, length, type->address));
    if (*id != NONE)
        return *id;
    AUTO_TEXT name = {0};
    AUTO_TEXT module = {0};
    if (type_object_is_live(python, type->address) &&
        strncmp(type_object_c_name(python, type->address), type->name, length) == 0)
        type_object_name(python, type->address, SNAPSHOT_MAX_NAME, &name, &module);
    else
        text_append_escaped(&name, type->name, length);
    return *id = intern_string(&follower->names, text_string(&name));
}

int garbage_count_compare(const void *first, const void *second)
{
    const struct garbage_count *a = first;
    const struct garbage_count *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->type, b->type);
}

/* Types of one name are counted together. */
static void count_by_name(struct follower *follower, const struct garbage_hit *garbage)
{
    if (clock_now() - follower->named_since > NAMED_SECONDS) {
        follower->named_since = clock_now();
        intern_free(&follower->names);
        map_clear(&follower->name_of);
    }
    uint32_t names[HIT_TYPES];
    for (uint32_t i = 0; i < garbage->hit.count; i++)
        names[i] = name_type(follower, &garbage->types[i]);
    AUTO_MAP row_of = {0};
    follower->counts.count = 0;
    for (uint32_t i = 0; i < garbage->hit.count; i++) {
        uint32_t *row = map_entry(&row_of, names[i]);
        if (*row == NONE) {
            *row = (uint32_t)follower->counts.count;
            vec_push(&follower->counts,
                     (struct garbage_count){intern_text(&follower->names, names[i]), 0});
        }
        follower->counts.items[*row].count += garbage->types[i].count;
    }
    vec_sort(&follower->counts, garbage_count_compare);
}

static void take_garbage(void *context, const struct hit *hit)
{
    struct follower *follower = context;
    bool is_known = false;
    for (unsigned slot = FIRST_GARBAGE_SLOT; slot < SLOTS; slot++)
        is_known |= follower->places[slot] == hit->place;
    if (!is_known) {
        const unsigned spare = follower->place_count++ % (SLOTS - FIRST_GARBAGE_SLOT);
        follower->places[FIRST_GARBAGE_SLOT + spare] = hit->place;
    }
    follower->needs_search = false;
    follower->is_counted = true;
    follower->is_cut = hit->value != 0;
    count_by_name(follower, (const struct garbage_hit *)hit);
}

/* The process has had so many collections. */
static void note_epoch(struct follower *follower, uint64_t epoch)
{
    if (follower->epoch != 0 && epoch > follower->epoch)
        follower->missed += epoch - follower->epoch;
}

/* From 3.13 the flag is also raised to see whether a collection is due, and none may be. */
static void end_collection(struct follower *follower, const struct collecting_hit *end)
{
    const struct collecting_hit *start = &follower->start;
    struct collection collection = {
        .time = clock_unix() - clock_now() + hit_time(&start->hit),
        .duration = hit_time(&end->hit) - hit_time(&start->hit),
        .generation = HIT_GENERATIONS,
        .is_cut = follower->is_counted && follower->is_cut,
        .counts = follower->counts.items,
        .count = follower->is_counted ? follower->counts.count : 0,
    };
    for (unsigned i = 0; i < HIT_GENERATIONS; i++) {
        collection.epoch += end->collections[i];
        collection.collected += end->collected[i] - start->collected[i];
        if (end->collections[i] != start->collections[i])
            collection.generation = i;
    }
    const bool is_step = collection.generation == HIT_GENERATIONS;
    if (is_step && !follower->watcher->python.layout->has_incremental_gc)
        return;
    collection.generation = is_step ? STEP_GENERATION : collection.generation;
    collection.has_types = follower->is_counted || collection.collected == 0;
    follower->needs_search |= !collection.has_types;
    note_epoch(follower, collection.epoch - 1);
    follower->epoch = collection.epoch;
    follower->listener->take(follower->listener->context, &collection);
}

/* A thread that finds another collecting writes the flag too, and leaves it as it is. Where traps
 * come before the write, that looks like an end, but with no change in the statistics. */
static void take_collecting(void *context, const struct hit *hit)
{
    struct follower *follower = context;
    const struct collecting_hit *record = (const struct collecting_hit *)hit;
    const bool begins = ((uint32_t)hit->value != 0) != ARCH_TRAPS_BEFORE_WRITE;
    if (!watchpoints_was_whole(&follower->watcher->watchpoints, hit)) {
        follower->is_inside = false;
    } else if (begins && (!follower->is_inside || ARCH_TRAPS_BEFORE_WRITE)) {
        follower->is_inside = true;
        follower->is_counted = false;
        follower->start = *record;
    } else if (!begins && follower->is_inside) {
        follower->is_inside =
            ARCH_TRAPS_BEFORE_WRITE && memcmp(record->collections, follower->start.collections,
                                              sizeof record->collections) == 0;
        end_collection(follower, record);
    }
}

/* Returns true if it has been aimed anew. */
static bool keep_on(struct follower *follower, unsigned slot, struct watch_aim aim)
{
    struct watchpoints *watchpoints = &follower->watcher->watchpoints;
    if (watchpoints_is_whole(watchpoints, slot) &&
        watchpoints->slots[slot].aim.address == aim.address)
        return false;
    watchpoints_stop(watchpoints, slot);
    if (aim.address == 0 || !allowance_is_worth_starting(aim.purse, clock_now()))
        return false;
    watchpoints_serve(watchpoints);
    aim.bytes = sizeof(uint32_t);
    aim.context = follower;
    watchpoints_aim(watchpoints, slot, aim);
    return true;
}

/* The breakpoints are set before the search ends, so that no collection falls between. */
static void keep_all_on(struct follower *follower)
{
    const struct layout *layout = follower->watcher->python.layout;
    if (keep_on(follower, COLLECTING_SLOT,
                (struct watch_aim){ROLE_COLLECTING, TRAP_WRITE,
                                   follower->gc + layout->gc_collecting, .purse = &follower->times,
                                   .take = take_collecting}))
        follower->is_inside = false;
    if (layout->free_threaded)
        return;
    const bool is_timed = watchpoints_is_whole(&follower->watcher->watchpoints, COLLECTING_SLOT);
    for (unsigned slot = FIRST_GARBAGE_SLOT; slot < SLOTS; slot++) {
        const bool is_new = keep_on(
            follower, slot,
            (struct watch_aim){ROLE_GARBAGE, TRAP_EXECUTE, is_timed ? follower->places[slot] : 0,
                               .purse = &follower->types, .take = take_garbage});
        follower->needs_search &= !is_new; /* what it has missed was for want of time */
    }
    keep_on(
        follower, SEARCH_SLOT,
        (struct watch_aim){ROLE_SEARCH, TRAP_ACCESS,
                           is_timed && follower->needs_search ? follower->gc + layout->gc_debug : 0,
                           .purse = &follower->types, .take = take_garbage});
}

static void tell_statistics(const struct follower *follower)
{
    const struct python *python = &follower->watcher->python;
    volatile struct whereabouts *at = &follower->watcher->watchpoints.program.board->at;
    for (int i = 0; i < HIT_GENERATIONS; i++) {
        const struct collector_statistics found =
            collector_find_statistics(python, follower->gc, i);
        at->statistics[i] = found.address;
        at->ring_bytes[i] =
            found.ring_length > 0 ? found.ring_length * python->layout->gc_stats_size : ABSENT;
    }
    at->statistics_size = python->layout->gc_stats_size;
    at->statistics_collections = python->layout->gc_stats_collections;
    at->statistics_collected = python->layout->gc_stats_collected;
}

static uint64_t count_collections(const struct python *python, uint64_t interpreter)
{
    const struct collector_figures figures = collector_read_figures(python, interpreter);
    return (uint64_t)(figures.collections[0] + figures.collections[1] + figures.collections[2]);
}

bool collections_follow(const struct watch_request *request, struct watcher *watcher,
                        const struct collection_listener *listener, struct profile_outcome *outcome,
                        struct error *error)
{
    const struct python *python = &watcher->python;
    CLEANUP(state_free) struct runtime_state state;
    if (!state_read(&state, python, error))
        return false;
    const uint64_t interpreter = state.interpreters.items[0].address;
    watcher_begin(watcher, request->seconds, request->interruption);
    CLEANUP(follower_free)
    struct follower follower = {
        watcher,
        listener,
        runtime_gc_state(python->runtime, interpreter),
        watcher_make_purse(watcher, TIMES_SHARE, SECONDS_SAVED, TRAPS_SAVED),
        watcher_make_purse(watcher, TYPES_SHARE, SECONDS_SAVED, TRAPS_SAVED),
        .needs_search = true};
    tell_statistics(&follower);
    keep_all_on(&follower);
    request->begin(request->context, watcher->process->pid);
    while (watcher_wait(watcher, false) && listener->rest(listener->context))
        keep_all_on(&follower);
    const bool was_whole = watchpoints_is_whole(&watcher->watchpoints, COLLECTING_SLOT);
    for (unsigned slot = 0; slot < SLOTS; slot++)
        watchpoints_stop(&watcher->watchpoints, slot);
    watchpoints_serve(&watcher->watchpoints);
    if (!was_whole)
        note_epoch(&follower, count_collections(python, interpreter));
    *outcome = (struct profile_outcome){clock_now() - watcher->start, watcher->watchpoints.cost,
                                        follower.missed, !python->layout->free_threaded,
                                        state.interpreters.count > 1};
    return watcher_check(watcher, error);
}
