#include "dumper/discover/audit.h"

#include "dumper/discover/fields.h"
#include "dumper/discover/roots.h"
#include "dumper/discover/unsettled.h"

struct audit {
    const struct python *python;
    const struct inventory *inventory;
    const struct catalog *catalog;
    const struct runtime_state *state;
    struct heap *heap;
    int32_t *surplus;
    VEC(struct root) uncertain;
    vec_edge guessed;
    uint32_t guess_label;
    struct unsettled_input unsettled;
    bool all_are_restored;
};

static bool is_mortal(const struct heap *heap, uint32_t id)
{
    return !(heap->flags[id] & OBJECT_IMMORTAL);
}

static const struct type *type_of(const struct audit *audit, uint32_t id)
{
    return inventory_type(audit->inventory, audit->heap, id);
}

static void subtract(struct audit *audit, uint32_t id)
{
    if (audit->surplus[id] > INT32_MIN)
        audit->surplus[id]--;
}

/* Counts one reference as explained, if there is one to explain. */
static bool explain(struct audit *audit, uint32_t id)
{
    if (id == NONE || audit->surplus[id] <= 0)
        return false;
    audit->surplus[id]--;
    return true;
}

/* The object's index in the threads' arrays of counts, or a huge number. */
static uint64_t count_index(const struct audit *audit, uint32_t id)
{
    const struct python *python = audit->python;
    const struct layout *layout = python->layout;
    enum type_family family = type_of(audit, id)->family;
    int64_t offset = family == FAMILY_TYPE   ? layout->heap_type_count_id
                     : family == FAMILY_CODE ? layout->code_count_id
                     : family == FAMILY_DICT ? layout->dict_count_id
                                             : ABSENT;
    return (uint64_t)(uint32_t)python_field(python, audit->heap->address[id], offset) - 1;
}

/* Completes the counts that the threads of a free-threaded build keep a share of. */
static void add_thread_counts(const struct audit *audit)
{
    const struct python *python = audit->python;
    const struct layout *layout = python->layout;
    struct heap *heap = audit->heap;
    for (uint32_t id = 0; layout->thread_counts != ABSENT && id < heap->count; id++) {
        uint64_t index = is_mortal(heap, id) ? count_index(audit, id) : UINT64_MAX;
        if (index == UINT64_MAX)
            continue;
        uint64_t count = (uint64_t)object_refcount(python, heap->address[id]).balance;
        vec_each (thread, &audit->state->threads)
            if (index < python_word(python, thread->address + layout->thread_counts_length))
                count += python_word(python,
                                     python_word(python, thread->address + layout->thread_counts) +
                                         index * WORD);
        heap->refcount[id] = count <= INT32_MAX ? (uint32_t)count : 0;
    }
}

static void count_edges(struct audit *audit)
{
    const struct heap *heap = audit->heap;
    for (uint32_t id = 0; id < heap->count; id++)
        audit->surplus[id] = is_mortal(heap, id) ? (int32_t)MIN(heap->refcount[id], INT32_MAX) : 0;
    for (uint32_t edge = 0; edge < graph_edge_count(&heap->graph); edge++) {
        enum edge_kind kind = edge_kind_of(heap->graph.form[edge]);
        if (kind == EDGE_STRONG || kind == EDGE_HIDDEN)
            subtract(audit, heap->graph.target[edge]);
        else if (kind == EDGE_UNCOUNTED && heap->refcount[heap->graph.target[edge]] < INT32_MAX)
            heap->refcount[heap->graph.target[edge]]++;
    }
}

/* A C type's member that its tp_traverse doesn't vouch for may be borrowed. It is, if the count of
 * its target has no room for it. */
static void weaken_borrowed(struct audit *audit, uint32_t id)
{
    struct graph *graph = &audit->heap->graph;
    for (uint32_t edge = graph->first[id]; edge < graph->first[id + 1]; edge++) {
        uint32_t target = graph->target[edge];
        if (graph->form[edge] == edge_form(EDGE_HIDDEN, LABEL_ATTRIBUTE) &&
            audit->surplus[target] < 0 && is_mortal(audit->heap, target)) {
            graph->form[edge] = edge_form(EDGE_WEAK, LABEL_ATTRIBUTE);
            audit->surplus[target]++;
        }
    }
}

static void add_root(struct audit *audit, uint32_t id, const struct root *root, uint32_t count)
{
    vec_push(&audit->heap->roots,
             (struct heap_root){id, root->kind, root->route, count, root->detail});
}

static void take_root(void *context, const struct root *root)
{
    struct audit *audit = context;
    uint32_t id = inventory_id(audit->inventory, root->object);
    if (id == NONE)
        return;
    if (root->count == ROOT_SURPLUS) {
        vec_push(&audit->uncertain, *root);
        return;
    }
    if (root->count == ROOT_COUNTED)
        subtract(audit, id);
    add_root(audit, id, root, root->count == ROOT_COUNTED);
}

static void take_uncertain_roots(struct audit *audit)
{
    vec_each (root, &audit->uncertain) {
        uint32_t id = inventory_id(audit->inventory, root->object);
        bool counted = explain(audit, id);
        if (counted || root->kind == ROOT_FRAME ||
            catalog_is_interned(audit->catalog, root->object))
            add_root(audit, id, root, counted);
    }
}

/* The runtime's structures have many more references than are worth naming: caches, hooks and
 * callbacks. */
static void scan_state(struct audit *audit, uint64_t base, int64_t start, int64_t end,
                       enum root_kind kind, uint32_t owner)
{
    struct root root = {
        .kind = kind,
        .route = routes_extend(&audit->heap->routes, owner, (struct hop){HOP_INTERNAL, "state"})};
    for (int64_t at = start; at < end; at += WORD) {
        uint32_t id = inventory_id(audit->inventory, python_word(audit->python, base + at));
        if (explain(audit, id))
            add_root(audit, id, &root, 1);
    }
}

static void scan_states(struct audit *audit)
{
    const struct python *python = audit->python;
    const struct layout *layout = python->layout;
    const struct runtime_state *state = audit->state;
    for (size_t i = 0; i < state->threads.count; i++) {
        uint32_t owner = roots_thread_route(audit->heap, i);
        scan_state(audit, state->threads.items[i].address, 0, layout->thread_size, ROOT_THREAD,
                   owner);
    }
    vec_each (interpreter, &state->interpreters) {
        uint32_t owner = roots_interpreter_route(audit->heap, interpreter);
        scan_state(audit, interpreter->address, 0, layout->interpreter_free_lists, ROOT_INTERPRETER,
                   owner);
        scan_state(audit, interpreter->address, layout->interpreter_free_lists_end,
                   layout->interpreter_size, ROOT_INTERPRETER, owner);
        /* The main interpreter can be the last part of the runtime. */
        uint64_t before = interpreter->address - python->runtime->address;
        if (interpreter == state->interpreters.items)
            scan_state(audit, python->runtime->address, 0,
                       (int64_t)MIN(before, (uint64_t)layout->runtime_size), ROOT_INTERPRETER,
                       owner);
    }
}

/* Extensions keep their classes in static variables. Nothing else is looked for there, as stale
 * pointers would hide real leaks. */
static void take_static_class(void *context, uint64_t word)
{
    struct audit *audit = context;
    uint32_t id = inventory_id(audit->inventory, word);
    if (id != NONE && type_of(audit, id)->family == FAMILY_TYPE && explain(audit, id))
        add_root(audit, id,
                 &(struct root){.kind = ROOT_STATIC,
                                .route = routes_extend(&audit->heap->routes, NONE,
                                                       (struct hop){HOP_ORIGIN, "static"})},
                 1);
}

void audit_guess(struct audit *audit, const vec_u32 *sources, uint32_t target)
{
    if (sources->count == 0 || !explain(audit, target))
        return;
    vec_each (source, sources)
        vec_push(&audit->guessed, (struct added_edge){*source, target, audit->guess_label,
                                                      edge_form(EDGE_GUESSED, LABEL_EACH)});
}

static void guess(struct audit *audit, uint32_t source, uint32_t target)
{
    if (target != source)
        audit_guess(audit, &(vec_u32){.items = &source, .count = 1}, target);
}

/* A pointer to something that the object is known to refer to is that same reference. `referrer`
 * has, by object, one more than the last scanned one that is known to refer to it. */
static void scan_object(struct audit *audit, uint32_t id, uint32_t *referrer)
{
    const struct python *python = audit->python;
    const struct graph *graph = &audit->heap->graph;
    weaken_borrowed(audit, id);
    for (uint32_t edge = graph->first[id]; edge < graph->first[id + 1]; edge++)
        referrer[graph->target[edge]] = id + 1;
    uint64_t weak_list =
        audit->heap->address[id] +
        python_word(python, type_of(audit, id)->address + python->layout->type_weaklistoffset);
    struct range fields = fields_of(audit->inventory, audit->heap, id);
    for (uint64_t at = fields.start; at < fields.end; at += WORD) {
        uint32_t target = inventory_id(audit->inventory, python_word(python, at));
        if (at != weak_list && target != NONE && referrer[target] != id + 1)
            guess(audit, id, target);
    }
}

static void scan_objects(struct audit *audit)
{
    AUTO_FREE uint32_t *referrer = NEW_ARRAY(audit->heap->budget, uint32_t, audit->heap->count);
    memory_use_sparsely(referrer);
    for (uint32_t id = 0; id < audit->heap->count; id++)
        if (type_of(audit, id)->is_opaque)
            scan_object(audit, id, referrer);
}

static void add_remaining_roots(struct audit *audit)
{
    struct heap *heap = audit->heap;
    const struct root is_static = {
        .kind = ROOT_STATIC,
        .route = routes_extend(&heap->routes, NONE, (struct hop){HOP_ORIGIN, "static"})};
    const struct root immortal = {
        .kind = ROOT_IMMORTAL,
        .route = routes_extend(&heap->routes, NONE, (struct hop){HOP_ORIGIN, "immortal"})};
    const struct root external = {
        .kind = ROOT_EXTERNAL,
        .route = routes_extend(&heap->routes, NONE, (struct hop){HOP_ORIGIN, "C code"})};
    int64_t overcounted = 0;
    for (uint32_t id = 0; id < heap->count; id++) {
        if (!is_mortal(heap, id))
            add_root(audit, id,
                     object_is_static(audit->python, heap->address[id]) ? &is_static : &immortal,
                     0);
        else if (audit->surplus[id] > 0)
            add_root(audit, id, &external, (uint32_t)audit->surplus[id]);
        else
            overcounted += audit->surplus[id] < 0;
    }
    facts_set(&heap->facts, overcounted_objects, overcounted);
}

static void sort_roots_by_kind(struct heap *heap)
{
    __typeof__(heap->roots) sorted = {.budget = heap->budget};
    vec_reserve(&sorted, heap->roots.count);
    for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++)
        vec_each (root, &heap->roots)
            if (root->kind == kind)
                vec_push(&sorted, *root);
    vec_free(&heap->roots);
    heap->roots = sorted;
}

/* From the surest explanations to the least sure. */
static void explain_counts(struct audit *audit, const struct build_output *built)
{
    count_edges(audit);
    roots_label(audit->unsettled.decoding, audit->state, audit->inventory, audit->heap, take_root,
                audit);
    audit->all_are_restored = unsettled_restore(audit->unsettled, &built->unsettled);
    scan_objects(audit);
    take_uncertain_roots(audit);
    vec_each (candidate, &built->guesses)
        guess(audit, candidate->source, candidate->target);
    scan_states(audit);
    fields_scan_static_data(audit->inventory->image, take_static_class, audit);
}

struct audit *audit_start(struct audit_input input, struct decoding *decoding, struct heap *heap)
{
    struct audit *audit = NEW_ARRAY(NULL, struct audit, 1);
    *audit = (struct audit){
        .python = decoding->python,
        .inventory = input.inventory,
        .catalog = decoding->catalog,
        .state = input.state,
        .heap = heap,
        .surplus = NEW_ARRAY(heap->budget, int32_t, heap->count),
        .guess_label = heap_string(heap, "guess"),
        .uncertain.budget = heap->budget,
        .guessed.budget = heap->budget,
    };
    audit->unsettled = (struct unsettled_input){input.inventory, input.blocks,   decoding, heap,
                                                audit->surplus,  &audit->guessed};
    add_thread_counts(audit);
    explain_counts(audit, input.built);
    vec_free(&audit->uncertain);
    return audit;
}

const int32_t *audit_surplus(const struct audit *audit)
{
    return audit->surplus;
}

void audit_finish(struct audit *audit)
{
    struct heap *heap = audit->heap;
    unsettled_note(audit->unsettled, audit->all_are_restored);
    add_remaining_roots(audit);
    sort_roots_by_kind(heap);
    graph_add_edges(&heap->graph, audit->guessed.items, audit->guessed.count, heap->budget);
    facts_set(&heap->facts, guessed_references, audit->guessed.count);
    memory_free(audit->surplus);
    vec_free(&audit->guessed);
    memory_free(audit);
}
