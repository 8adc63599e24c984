#include "dumper/derive/derive.h"

#include <string.h>

#include "common/pool.h"
#include "dumper/derive/outsiders.h"
#include "dumper/derive/totals.h"

_Static_assert((int)PATTERN_PLURAL == HOLDER_PLURAL && (int)PATTERN_GUESSED == HOLDER_GUESSED &&
                   (int)PATTERN_GARBAGE == HOLDER_GARBAGE &&
                   (int)PATTERN_EXTERNAL == HOLDER_EXTERNAL &&
                   (int)PATTERN_VARIABLE == HOLDER_VARIABLE &&
                   (int)PATTERN_OVERHEAD == HOLDER_OVERHEAD &&
                   (int)HOLDER_IS_JOINT == HOLDER_JOINT && (int)HOLDER_IS_OTHER == HOLDER_OTHER &&
                   (int)HOLDER_IS_ESTIMATED == HOLDER_ESTIMATED,
               "a holder's flags are stored as they are");

struct derivation {
    struct heap *heap;
    const uint8_t *traits; /* by type */
    VEC(struct path_start) starts;
    vec_u32 garbage_entries;
    uint32_t *subtree_length;
    VEC(struct type_facts) types;
    VEC(struct site_facts) details;
    struct outsiders outsiders;
};

static uint32_t start_flags(const struct heap *heap, const struct heap_root *root)
{
    static const uint32_t flags[ROOT_KIND_COUNT] = {
        [ROOT_INTERPRETER] = PATTERN_OVERHEAD,
        [ROOT_STATIC] = PATTERN_OVERHEAD,
        [ROOT_STACK] = PATTERN_GUESSED,
        [ROOT_IMMORTAL] = PATTERN_OVERHEAD | PATTERN_PLURAL,
        [ROOT_EXTERNAL] = PATTERN_EXTERNAL | PATTERN_PLURAL,
    };
    bool is_variable = root->kind == ROOT_FRAME &&
                       routes_get(&heap->routes, root->route)->hop.kind == HOP_ATTRIBUTE;
    return flags[root->kind] | (is_variable ? PATTERN_VARIABLE : 0);
}

static void start_path(struct derivation *derivation, uint32_t node, struct path_start start)
{
    if (derivation->starts.count == 0 ||
        memcmp(vec_last(&derivation->starts), &start, sizeof start) != 0)
        vec_push(&derivation->starts, start);
    paths_start(&derivation->heap->paths, node, (uint32_t)derivation->starts.count - 1);
}

/* Flags the nodes that paths have reached since there were `before`, and returns their size. */
static uint64_t flag_reached(struct heap *heap, uint32_t before, enum object_flag flag)
{
    uint64_t size = 0;
    for (uint32_t i = before; i < heap->paths.count; i++) {
        heap->flags[heap->paths.order[i]] |= flag;
        size += heap->size[heap->paths.order[i]];
    }
    return size;
}

static void find_garbage(struct derivation *derivation)
{
    struct heap *heap = derivation->heap;
    uint32_t live = heap->paths.count;
    if (live < heap->count) {
        AUTO_FREE bool *reached = NEW_ARRAY(heap->budget, bool, heap->count);
        for (uint32_t node = 0; node < heap->count; node++)
            reached[node] = heap->paths.parent[node] != NONE;
        graph_find_entries(&heap->graph, reached, heap->budget, &derivation->garbage_entries);
    }
    struct path_start start = {routes_extend(&heap->routes, NONE, HOP_GARBAGE), 0,
                               PATTERN_GARBAGE | PATTERN_PLURAL};
    vec_each (node, &derivation->garbage_entries)
        start_path(derivation, *node, start);
    paths_extend(&heap->paths, &heap->graph, true);
    facts_set(&heap->facts, garbage_size, flag_reached(heap, live, OBJECT_GARBAGE));
    facts_set(&heap->facts, garbage_objects, heap->paths.count - live);
}

/* A class or function is named in the module of its own file before any that imports it, so that an
 * import changes no path. Only the modules have paths so far. */
static void name_definitions(const struct derivation *derivation)
{
    struct heap *heap = derivation->heap;
    const struct graph *graph = &heap->graph;
    struct paths *paths = &heap->paths;
    uint32_t modules = paths->count;
    for (uint32_t i = 0; i < modules; i++)
        for (uint32_t module = paths->order[i], edge = graph->first[module];
             edge < graph->first[module + 1]; edge++)
            if (graph->form[edge] == edge_form(EDGE_STRONG, LABEL_NAMESPACE))
                paths_follow(paths, graph, module, edge);
    for (uint32_t i = modules, end = paths->count; i < end; i++) {
        uint32_t globals = paths->order[i];
        uint32_t file = heap_detail(heap, heap->detail[paths->parent[globals]]).file;
        for (uint32_t edge = graph->first[globals]; file != 0 && edge < graph->first[globals + 1];
             edge++) {
            uint32_t target = graph->target[edge];
            if (graph->form[edge] == edge_form(EDGE_STRONG, LABEL_ATTRIBUTE) &&
                (derivation->traits[heap->type[target]] & TRAIT_DEFINITION) &&
                heap_detail(heap, heap->detail[target]).file == file)
                paths_follow(paths, graph, globals, edge);
        }
    }
}

static void find_paths(void *argument)
{
    struct derivation *derivation = argument;
    struct heap *heap = derivation->heap;
    paths_init(&heap->paths, heap->count, heap->budget);
    heap->paths.names = &heap->strings;
    /* An import hook is in every module that it loaded, and none of them is why it is alive. */
    heap->paths.detour_labels[0] = heap_string(heap, "__loader__");
    heap->paths.detour_labels[1] = heap_string(heap, "__spec__");
    size_t next = 0;
    uint32_t explained = 0;
    for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
        if (kind == ROOT_THREAD)
            paths_take_detours(&heap->paths, &heap->graph);
        explained = heap->paths.count;
        for (; next < heap->roots.count && heap->roots.items[next].kind == kind; next++) {
            const struct heap_root *root = &heap->roots.items[next];
            start_path(derivation, root->object,
                       (struct path_start){root->route, root->detail, start_flags(heap, root)});
        }
        if (kind == ROOT_MODULE)
            name_definitions(derivation);
        paths_extend(&heap->paths, &heap->graph, kind >= ROOT_STACK);
    }
    facts_set(&heap->facts, unexplained_size, flag_reached(heap, explained, OBJECT_UNEXPLAINED));
    facts_set(&heap->facts, unexplained_objects, heap->paths.count - explained);
    find_garbage(derivation);
}

static void reverse_graph(void *argument)
{
    struct heap *heap = ((struct derivation *)argument)->heap;
    graph_reverse(&heap->graph, heap->budget, &heap->reverse);
}

static void find_dominators(struct derivation *derivation)
{
    struct heap *heap = derivation->heap;
    AUTO_VEC vec_u32 roots = {.budget = heap->budget};
    vec_each (root, &heap->roots)
        vec_push(&roots, root->object);
    dominators_compute(&heap->graph, &heap->reverse, &roots, &derivation->garbage_entries,
                       heap->budget, &heap->dominators);
    heap->retained = dominators_retained(&heap->dominators, heap->size, heap->count, heap->budget);
    derivation->subtree_length =
        dominators_sort_by_subtree(&heap->dominators, heap->count, heap->budget);
}

/* A share's bytes are its dominator's own, but holders and totals put them with its users. */
static void charge_dominators(struct heap *heap, int sign)
{
    vec_each (share, &heap->shares.list)
        if (share->dominator != NONE)
            heap->native[share->dominator] += (uint64_t)sign * share->native.bytes;
}

static void sum_native_bytes(struct derivation *derivation)
{
    struct heap *heap = derivation->heap;
    const struct shares_input input = {heap->count, &heap->dominators, derivation->subtree_length,
                                       heap->paths.order,
                                       heap->count - (uint32_t)heap->facts.garbage_objects};
    if (heap->native == NULL)
        return;
    shares_resolve(&heap->shares, &input, heap->budget);
    charge_dominators(heap, 1);
    heap->native_retained =
        dominators_retained(&heap->dominators, heap->native, heap->count, heap->budget);
    charge_dominators(heap, -1);
}

/* The first index that had this key. */
static uint32_t first_with(struct map *first, uint64_t key, uint32_t index)
{
    uint32_t *entry = map_entry(first, key);
    return *entry = MIN(*entry, index);
}

static void gather_facts(struct derivation *derivation)
{
    const uint8_t *traits = derivation->traits;
    const struct heap *heap = derivation->heap;
    AUTO_MAP types = {0};
    for (uint32_t id = 0; id < heap->types.count; id++)
        vec_push(
            &derivation->types,
            (struct type_facts){first_with(&types, heap->types.items[id].name, id), traits[id]});
    AUTO_MAP sites = {0};
    for (uint32_t id = 0; id < intern_count(&heap->details); id++) {
        struct detail detail = heap_detail(heap, id);
        vec_push(
            &derivation->details,
            (struct site_facts){detail.name,
                                first_with(&sites, (uint64_t)detail.name << 32 | detail.file, id)});
    }
}

static void find_holders(void *argument)
{
    struct derivation *derivation = argument;
    struct heap *heap = derivation->heap;
    const struct holder_input input = {
        .labelled = {heap->budget, &heap->graph, &heap->paths, &heap->strings, &heap->routes,
                     derivation->starts.items, heap->type, heap->detail, heap->length,
                     derivation->types.items, derivation->details.items},
        .reverse = &heap->reverse,
        .dominators = &heap->dominators,
        .subtree_length = derivation->subtree_length,
        .size = heap->size,
        .retained = heap->retained,
        .native = heap->native,
        .native_retained = heap->native_retained,
        .flags = heap->flags,
        .estimated_flag = OBJECT_ESTIMATED,
        .shares = &heap->shares,
        .given = derivation->outsiders.holders.items,
        .given_count = derivation->outsiders.holders.count,
        .attached = &derivation->outsiders.attached,
    };
    holders_compute(&input, &heap->holders);
}

static void find_totals(void *argument)
{
    struct derivation *derivation = argument;
    totals_record(derivation->heap, derivation->subtree_length);
}

void derive_from_graph(struct heap *heap, const uint8_t *traits)
{
    struct derivation derivation = {heap, traits, .garbage_entries.budget = heap->budget};
    pool_run_pair(heap->budget, find_paths, reverse_graph, &derivation);
    find_dominators(&derivation);
    sum_native_bytes(&derivation);
    outsiders_find(&derivation.outsiders, heap, traits);
    gather_facts(&derivation);
    totals_name_generations(heap);
    pool_run_pair(heap->budget, find_holders, find_totals, &derivation);
    charge_dominators(heap, 1);
    outsiders_free(&derivation.outsiders);
    vec_free(&derivation.starts);
    vec_free(&derivation.garbage_entries);
    vec_free(&derivation.types);
    vec_free(&derivation.details);
    memory_free(derivation.subtree_length);
}
