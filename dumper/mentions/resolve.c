#include "dumper/mentions/resolve.h"

#include "dumper/mentions/ranking.h"

/* A container's entries are mostly of one holder, so `rows[i]` is evaluated for only the first. */
#define ENTRIES_SAMPLED 16
#define MAX_VARIABLES 256
/* From a list up to the function that has it: its cell, the closure, and that. */
#define OWNER_STEPS 3

/* An object that unknown values may be taken for, and the first guess for its class. */
struct suspect {
    uint32_t guess;
    uint32_t object;
};

struct resolver {
    struct program *program;
    const struct expressions *table;
    struct lookup *lookup;
    struct heap *heap;
    struct mention_ranking ranking;
    VEC(struct binding) pending; /* what goes on from these is still to be evaluated */
    struct map bound;            /* all that have been there */
    bool *has_value;             /* by expression, without guessing */
    VEC(struct suspect) suspects;
    bool is_guessing;
    bool *is_visited;                                                 /* by object */
    uint32_t code, function_code, closure, cell_contents, per_thread; /* names */
};

/* What is part of the program's text, or shared by all, is not what a line makes grow. */
static bool is_worth_naming(const struct resolver *resolver, uint32_t object)
{
    const struct heap *heap = resolver->heap;
    switch (program_family(resolver->program, object)) {
    case FAMILY_TYPE:
    case FAMILY_MODULE:
    case FAMILY_FUNCTION:
    case FAMILY_BUILTIN_FUNCTION:
    case FAMILY_CODE:
        return false;
    default:
        return !(heap->holders.list.items[heap->holders.of_node[object]].flags & HOLDER_OTHER) &&
               !(heap->flags[object] & OBJECT_IMMORTAL);
    }
}

/* `anything.items()` is no call of a list that is called `items`. */
static bool is_fair_guess(const struct resolver *resolver, const struct candidate *candidate,
                          uint32_t object)
{
    enum type_family family = program_family(resolver->program, object);
    bool calls_object = candidate->use == USE_CALLS && candidate->method == 0;
    return use_may_write(candidate->use) &&
           (!calls_object || family == FAMILY_OTHER || family == FAMILY_LRU_CACHE);
}

/* `last = ROWS[-1]` stores to another name than the object goes by, and so only reads it. */
static void offer_uses(struct resolver *resolver, const struct expression *expression,
                       struct found found)
{
    const struct heap *heap = resolver->heap;
    uint32_t parent = heap->paths.parent[found.object];
    bool is_own_name = parent == found.referrer || parent == PATH_START;
    for (uint32_t at = expression->last_use; at != NONE;) {
        const struct use *use = &resolver->table->uses.items[at];
        struct candidate candidate = {heap_detail(heap, heap->detail[use->code]), use->kind,
                                      use->method, resolver->is_guessing, false};
        candidate.place.line = use->line;
        if (!is_own_name && (use->kind == USE_STORES || use->kind == USE_UPDATES))
            candidate.use = USE_READS;
        if (!(heap->flags[use->code] & OBJECT_GARBAGE) &&
            (!candidate.guessed || is_fair_guess(resolver, &candidate, found.object)))
            mention_ranking_offer(&resolver->ranking, heap->holders.of_node[found.object],
                                  candidate);
        at = use->previous;
    }
}

/* Takes an object as a value of an expression. */
static void bind(struct resolver *resolver, uint32_t id, struct found found)
{
    if (id == NONE || found.object == NONE)
        return;
    const struct expression *expression = &resolver->table->list.items[id];
    resolver->has_value[id] |= !resolver->is_guessing;
    if (expression->last_use != NONE && is_worth_naming(resolver, found.object))
        offer_uses(resolver, expression, found);
    if (expression->first_child == NONE)
        return;
    uint32_t *bound = map_entry(&resolver->bound, (uint64_t)id << 32 | found.object);
    if (*bound == NONE)
        vec_push(&resolver->pending, (struct binding){id, found.object});
    *bound = id;
}

/* A key that the container lacks may be one of those that have no name in the graph. */
static void bind_items(struct resolver *resolver, uint32_t id, uint32_t container)
{
    const struct heap *heap = resolver->heap;
    uint32_t name = resolver->table->list.items[id].name;
    uint32_t named = lookup_reference(resolver->lookup, container, LABEL_KEY, name);
    bind(resolver, id, (struct found){named, container});
    uint32_t holder = NONE;
    lookup_each_edge (edge, heap, container, named == NONE ? ENTRIES_SAMPLED : 0) {
        enum label_form form = label_form_of(heap->graph.form[edge]);
        uint32_t entry = heap->graph.target[edge];
        bool is_entry = form == LABEL_INDEX || form == LABEL_DATA_KEY || form == LABEL_NUMBER_KEY ||
                        (form == LABEL_KEY && name == 0);
        if (is_entry && heap->holders.of_node[entry] != holder) {
            holder = heap->holders.of_node[entry];
            bind(resolver, id, (struct found){entry, container});
        }
    }
}

/* A threading.local has its attributes in a dict for each thread. */
static void bind_attribute(struct resolver *resolver, uint32_t id, uint32_t owner)
{
    struct lookup *lookup = resolver->lookup;
    uint32_t name = resolver->table->list.items[id].name;
    bind(resolver, id, lookup_attribute(lookup, owner, name));
    if (program_family(resolver->program, owner) != FAMILY_THREAD_LOCAL)
        return;
    uint32_t dicts = lookup_reference(lookup, owner, LABEL_INTERNAL, resolver->per_thread);
    lookup_each_edge (edge, resolver->heap, dicts, MAX_VARIABLES) {
        uint32_t dict = resolver->heap->graph.target[edge];
        bind(resolver, id, (struct found){lookup_reference(lookup, dict, LABEL_KEY, name), dict});
    }
}

static void bind_pending(struct resolver *resolver)
{
    const struct expression *list = resolver->table->list.items;
    while (resolver->pending.count > 0) {
        struct binding base = vec_pop(&resolver->pending);
        for (uint32_t id = list[base.expression].first_child; id != NONE;
             id = list[id].next_sibling) {
            if (list[id].kind == EXPRESSION_ITEM)
                bind_items(resolver, id, base.object);
            else
                bind_attribute(resolver, id, base.object);
        }
    }
}

static void bind_variable(struct resolver *resolver, uint32_t code, uint32_t name,
                          struct found found)
{
    if (program_family(resolver->program, found.object) == FAMILY_CELL)
        found = (struct found){lookup_reference(resolver->lookup, found.object, LABEL_ATTRIBUTE,
                                                resolver->cell_contents),
                               found.object};
    bind(resolver, expressions_find(resolver->table, EXPRESSION_VARIABLE, code, name), found);
}

/* The owner is a frame, a generator or a closure. */
static void bind_variables(struct resolver *resolver, uint32_t code, uint32_t owner)
{
    const struct graph *graph = &resolver->heap->graph;
    lookup_each_edge (edge, resolver->heap, owner, MAX_VARIABLES)
        if (label_form_of(graph->form[edge]) == LABEL_LOCAL)
            bind_variable(resolver, code, graph->label[edge],
                          (struct found){graph->target[edge], owner});
}

static void note_suspect(struct resolver *resolver, uint32_t class, uint32_t object)
{
    uint32_t first = map_get(&resolver->program->guesses.first, class);
    if (first != NONE)
        vec_push(&resolver->suspects, (struct suspect){first, object});
}

/* Takes the object as the first argument of the methods of a class and its bases. */
static void bind_receiver(struct resolver *resolver, enum expression_kind kind, uint32_t class,
                          uint32_t object)
{
    uint32_t mro = lookup_mro(resolver->lookup, class);
    lookup_each_edge (edge, resolver->heap, mro, LOOKUP_MAX_BASES) {
        uint32_t base = resolver->heap->graph.target[edge];
        bind(resolver, expressions_find(resolver->table, kind, base, 0),
             (struct found){object, NONE});
        if (kind == EXPRESSION_SELF || base == object)
            note_suspect(resolver, base, object);
    }
}

/* Binds the variables that an object gives values to. */
static void visit(struct resolver *resolver, uint32_t object)
{
    struct lookup *lookup = resolver->lookup;
    if (resolver->is_visited[object])
        return;
    resolver->is_visited[object] = true;
    enum type_family family = program_family(resolver->program, object);
    if (family == FAMILY_FUNCTION) {
        bind_variables(resolver,
                       lookup_reference(lookup, object, LABEL_ATTRIBUTE, resolver->function_code),
                       lookup_reference(lookup, object, LABEL_ATTRIBUTE, resolver->closure));
    } else if (family == FAMILY_FRAME || family == FAMILY_GENERATOR) {
        bind_variables(resolver, lookup_reference(lookup, object, LABEL_INTERNAL, resolver->code),
                       object);
    } else if (family == FAMILY_TYPE) {
        bind_receiver(resolver, EXPRESSION_CLS, object, object);
        bind_receiver(resolver, EXPRESSION_CLS, lookup_class(lookup, object), object);
    } else {
        bind_receiver(resolver, EXPRESSION_SELF, lookup_class(lookup, object), object);
    }
}

/* Each holder's biggest object stands for the others, as do the objects that lead to it. */
static void visit_holders(struct resolver *resolver)
{
    const struct heap *heap = resolver->heap;
    vec_each (holder, &heap->holders.list) {
        uint32_t object = holder->flags & HOLDER_OTHER ? NONE : holder->example;
        for (int i = 0; i <= OWNER_STEPS && object < heap->count; i++) {
            visit(resolver, object);
            object = heap->paths.parent[object];
        }
    }
}

/* From 3.11 a running frame is no object: its code and its variables are roots, with one detail. */
static void visit_threads(struct resolver *resolver)
{
    const struct heap *heap = resolver->heap;
    AUTO_MAP codes = {.budget = heap->budget};
    vec_each (root, &heap->roots) {
        if (root->kind != ROOT_FRAME)
            continue;
        visit(resolver, root->object);
        if (hop_equal(routes_get(&heap->routes, root->route)->hop,
                      (struct hop){HOP_INTERNAL, "code"}))
            *map_entry(&codes, root->detail) = root->object;
    }
    vec_each (root, &heap->roots) {
        if (root->kind != ROOT_FRAME)
            continue;
        struct hop hop = routes_get(&heap->routes, root->route)->hop;
        if (hop.kind == HOP_ATTRIBUTE)
            bind_variable(resolver, map_get(&codes, root->detail),
                          lookup_name(resolver->lookup, hop.text),
                          (struct found){root->object, NONE});
    }
}

/* Globals that are no module's have keys for labels. A class stands in for its `self` as well, as
 * it may have no instance at present. */
static void bind_scopes(struct resolver *resolver)
{
    for (uint32_t id = 0; id < resolver->table->list.count; id++) {
        const struct expression *start = &resolver->table->list.items[id];
        if (start->kind == EXPRESSION_GLOBAL) {
            uint32_t value =
                lookup_reference(resolver->lookup, start->base, LABEL_ATTRIBUTE, start->name);
            if (value == NONE)
                value = lookup_reference(resolver->lookup, start->base, LABEL_KEY, start->name);
            bind(resolver, id, (struct found){value, start->base});
        } else if (start->kind >= EXPRESSION_SELF && start->kind <= EXPRESSION_MODULE) {
            bind(resolver, id, (struct found){start->base, NONE});
        }
    }
}

static void bind_guesses(struct resolver *resolver)
{
    const struct guess *guesses = resolver->program->guesses.list.items;
    resolver->is_guessing = true;
    vec_each (suspect, &resolver->suspects) {
        for (uint32_t at = suspect->guess; at != NONE; at = guesses[at].next) {
            const struct expression *attribute =
                &resolver->table->list.items[guesses[at].attribute];
            if (!resolver->has_value[attribute->base])
                bind(resolver, guesses[at].attribute,
                     lookup_attribute(resolver->lookup, suspect->object, attribute->name));
        }
    }
}

void resolve_mentions(struct program *program, struct heap *heap)
{
    struct lookup *lookup = &program->lookup;
    struct budget *budget = heap->budget;
    AUTO_FREE bool *is_visited = NEW_ARRAY(budget, bool, heap->count);
    AUTO_FREE bool *has_value = NEW_ARRAY(budget, bool, program->expressions.list.count);
    struct resolver resolver = {
        program,
        &program->expressions,
        lookup,
        heap,
        .ranking = {heap, .indexes.budget = budget, .lists.budget = budget},
        .pending.budget = budget,
        .bound.budget = budget,
        .has_value = has_value,
        .suspects.budget = budget,
        .is_visited = is_visited,
        .code = lookup_name(lookup, "code"),
        .function_code = lookup_name(lookup, "__code__"),
        .closure = lookup_name(lookup, "__closure__"),
        .per_thread = lookup_name(lookup, "per thread"),
        .cell_contents = lookup_name(lookup, "cell_contents"),
    };
    bind_scopes(&resolver);
    visit_threads(&resolver);
    visit_holders(&resolver);
    vec_each (object, &program->samples)
        visit(&resolver, *object);
    vec_each (value, &program->defaults)
        bind(&resolver, value->expression, (struct found){value->object, NONE});
    bind_pending(&resolver);
    bind_guesses(&resolver);
    bind_pending(&resolver);
    mention_ranking_finish(&resolver.ranking);
    facts_set(&heap->facts, unread_codes, program->unread_codes);
    vec_free(&resolver.pending);
    vec_free(&resolver.suspects);
    map_free(&resolver.bound);
}
