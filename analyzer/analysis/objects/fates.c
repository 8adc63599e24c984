#include "analyzer/analysis/objects/fates.h"

#include <stdatomic.h>
#include <string.h>

#include "schema/read/objects.h"
#include "schema/read/scan.h"

enum fate {
    FATE_UNKNOWN,
    FATE_PENDING, /* until the object before it on its path is settled */
    FATE_FREED,
    FATE_KEPT,
    FATE_DOUBTFUL,
    FATE_RESCUED,      /* was doubtful, and something that is kept leads to it */
    FATE_MASK = 7,     /* of a state, which also has these: */
    STATE_GARBAGE = 8, /* it holds only other garbage */
    STATE_DROPPED = 16,
};

/* An object that is this big has its size looked up again. */
#define HUGE_SIZE UINT32_MAX

struct search {
    const struct type_names *types;
    struct scanner *scanner;
    uint32_t count;
    struct map dropped_types;
    /* By object. */
    _Atomic uint8_t *states;
    uint32_t *names;
    uint32_t *sizes;
    uint32_t *dominators;
    uint32_t *parents;
    uint32_t *ends; /* of its references among its part's `targets` */
    /* By part: the references from doubtful objects to others. */
    vec_u32 *targets;
};

static unsigned state_of(const struct search *search, uint32_t object)
{
    return atomic_load_explicit(&search->states[object], memory_order_relaxed);
}

static enum fate fate_of(const struct search *search, uint32_t object)
{
    return (enum fate)(state_of(search, object) & FATE_MASK);
}

static void set_state(struct search *search, uint32_t object, unsigned state)
{
    atomic_store_explicit(&search->states[object], (uint8_t)state, memory_order_relaxed);
}

/* Threads may race here, but only to give an object the same fate. */
static void set_fate(struct search *search, uint32_t object, enum fate fate)
{
    set_state(search, object, (state_of(search, object) & ~(unsigned)FATE_MASK) | fate);
}

static void read_objects(void *context, size_t number)
{
    struct search *search = context;
    struct scan_part part = scan_part(search->types->snapshot, (uint32_t)number);
    AUTO_SCAN objects = scan_objects(search->scanner, part);
    for (struct scanned_object object; scan_next_object(objects, &object);) {
        uint32_t name = map_get(&search->types->by_id, (uint64_t)object.type);
        if (name == NONE)
            scanner_damaged(search->scanner, TYPE_IS_MISSING);
        search->names[object.id] = name;
        search->sizes[object.id] = (uint32_t)MIN(object.size, HUGE_SIZE);
        search->dominators[object.id] = object.dominator;
        search->parents[object.id] = object.parent;
        bool is_dropped = state_of(search, object.id) != FATE_UNKNOWN ||
                          map_get(&search->dropped_types, (uint64_t)object.type) != NONE;
        set_state(search, object.id,
                  (is_dropped ? STATE_DROPPED | FATE_FREED : FATE_UNKNOWN) |
                      (object.flags & OBJECT_GARBAGE ? STATE_GARBAGE : 0));
    }
    /* A root's best path can start elsewhere, as that of a small int in a list does. */
    AUTO_SCAN roots = scan_roots(search->scanner, part);
    for (uint32_t root; scan_next_root(roots, &root);)
        if (fate_of(search, root) == FATE_UNKNOWN)
            set_fate(search, root, FATE_KEPT);
}

/* Its parent is settled. So is its dominator, which is on its path, unless a dropped object is in
 * between; that only leaves it in doubt. */
static enum fate inherit_fate(const struct search *search, uint32_t object)
{
    uint32_t parent = search->parents[object];
    if (parent == NONE || fate_of(search, parent) == FATE_KEPT)
        return FATE_KEPT;
    uint32_t dominator = search->dominators[object];
    return dominator != NONE && fate_of(search, dominator) == FATE_FREED ? FATE_FREED
                                                                         : FATE_DOUBTFUL;
}

/* Returns whether any object is left in doubt. */
static bool settle_by_trees(struct search *search)
{
    bool has_doubts = false;
    AUTO_VEC vec_u32 path = {0};
    for (uint32_t start = 0; start < search->count; start++) {
        uint32_t above = start;
        for (; above != NONE && fate_of(search, above) == FATE_UNKNOWN;
             above = search->parents[above]) {
            set_fate(search, above, FATE_PENDING);
            vec_push(&path, above);
        }
        if (above != NONE && fate_of(search, above) == FATE_PENDING) {
            snapshot_damaged(search->types->snapshot, "a path goes round in a circle");
            return false;
        }
        while (path.count > 0) {
            uint32_t object = vec_pop(&path);
            enum fate fate = inherit_fate(search, object);
            set_fate(search, object, fate);
            has_doubts |= fate == FATE_DOUBTFUL;
        }
    }
    return has_doubts;
}

static bool can_rescue(unsigned source_state, unsigned target_state)
{
    return (target_state & FATE_MASK) == FATE_DOUBTFUL &&
           (source_state & STATE_GARBAGE) == (target_state & STATE_GARBAGE);
}

static void read_references(void *context, size_t number)
{
    struct search *search = context;
    struct scan_part part = scan_part(search->types->snapshot, (uint32_t)number);
    vec_u32 targets = {0};
    AUTO_SCAN edges = scan_edges(search->scanner, part);
    memset(&search->ends[part.first], 0, (part.end - part.first) * sizeof *search->ends);
    for (struct edge_row edge; scan_next_edge(edges, &edge);) {
        unsigned source = state_of(search, edge.source);
        if (!can_rescue(source, state_of(search, edge.target)) ||
            (source & FATE_MASK) == FATE_FREED || edge_kind_of(edge.form) == EDGE_WEAK)
            continue;
        if ((source & FATE_MASK) == FATE_DOUBTFUL) {
            vec_push(&targets, edge.target);
            search->ends[edge.source] = (uint32_t)targets.count;
        } else {
            set_fate(search, edge.target, FATE_RESCUED);
        }
    }
    for (uint32_t object = part.first + 1; object < part.end; object++)
        search->ends[object] = MAX(search->ends[object], search->ends[object - 1]);
    search->targets[number] = targets;
}

static void keep_the_rescued(struct search *search)
{
    AUTO_VEC vec_u32 stack = {0};
    for (uint32_t start = 0; start < search->count; start++) {
        if (fate_of(search, start) != FATE_RESCUED)
            continue;
        set_fate(search, start, FATE_KEPT);
        for (vec_push(&stack, start); stack.count > 0;) {
            uint32_t object = vec_pop(&stack);
            const uint32_t *targets = search->targets[object / SCAN_PART_OBJECTS].items;
            uint32_t edge = object % SCAN_PART_OBJECTS > 0 ? search->ends[object - 1] : 0;
            for (; edge < search->ends[object]; edge++) {
                if (fate_of(search, targets[edge]) == FATE_DOUBTFUL) {
                    set_fate(search, targets[edge], FATE_KEPT);
                    vec_push(&stack, targets[edge]);
                }
            }
        }
    }
}

static void settle_by_references(struct search *search)
{
    struct snapshot *snapshot = search->types->snapshot;
    search->ends = search->parents; /* which have served */
    search->targets = NEW_ARRAY(NULL, vec_u32, scan_part_count(snapshot));
    search->scanner = scanner_open(snapshot);
    scanner_run(search->scanner, NULL, read_references, search);
    if (scanner_close(search->scanner))
        keep_the_rescued(search);
    for (uint32_t part = 0; part < scan_part_count(snapshot); part++)
        vec_free(&search->targets[part]);
    memory_free(search->targets);
}

/* What is still in doubt is held by nothing that is kept. */
static int64_t count_freed(const struct search *search, bool *freed, struct counter *counter)
{
    uint32_t name_count = intern_count(search->types->names);
    AUTO_FREE struct counter_row *sums = NEW_ARRAY(NULL, struct counter_row, name_count);
    int64_t dropped = 0;
    for (uint32_t object = 0; object < search->count; object++) {
        if (fate_of(search, object) == FATE_KEPT)
            continue;
        freed[object] = true;
        dropped += (state_of(search, object) & STATE_DROPPED) != 0;
        struct counter_row *sum = &sums[search->names[object]];
        sum->count++;
        sum->size += search->sizes[object] < HUGE_SIZE
                         ? search->sizes[object]
                         : snapshot_object(search->types->snapshot, object).size;
    }
    for (uint32_t name = 0; name < name_count; name++)
        if (sums[name].count > 0)
            counter_add_many(counter, name, sums[name].count, sums[name].size);
    return dropped;
}

static void search_free(struct search *search)
{
    map_free(&search->dropped_types);
    memory_free((void *)search->states);
    memory_free(search->names);
    memory_free(search->sizes);
    memory_free(search->dominators);
    memory_free(search->parents);
}

int64_t fates_find(const struct type_names *types, const struct dropped *dropped, bool *freed,
                   struct counter *counter)
{
    uint32_t count = types->snapshot->object_count;
    CLEANUP(search_free)
    struct search search = {
        .types = types,
        .scanner = scanner_open(types->snapshot),
        .count = count,
        .states = NEW_ARRAY(NULL, _Atomic uint8_t, count),
        .names = NEW_ARRAY(NULL, uint32_t, count),
        .sizes = NEW_ARRAY(NULL, uint32_t, count),
        .dominators = NEW_ARRAY(NULL, uint32_t, count),
        .parents = NEW_ARRAY(NULL, uint32_t, count),
    };
    vec_each (type, &dropped->types)
        *map_entry(&search.dropped_types, *type) = 1;
    vec_each (object, &dropped->objects)
        set_fate(&search, *object, FATE_FREED);
    scanner_run(search.scanner, NULL, read_objects, &search);
    if (!scanner_close(search.scanner))
        return 0;
    if (settle_by_trees(&search))
        settle_by_references(&search);
    return count_freed(&search, freed, counter);
}

void dropped_free(struct dropped *dropped)
{
    vec_free(&dropped->objects);
    vec_free(&dropped->types);
}
