#include "schema/excerpt.h"

struct chooser {
    const struct heap *heap;
    struct excerpt excerpt;
    struct map scopes;   /* the objects that keep_scope has seen */
    struct map patterns; /* and keep_pattern */
};

static const struct holder *holder_of(const struct heap *heap, uint32_t object)
{
    return &heap->holders.list.items[heap->holders.of_node[object]];
}

static void keep_edge(struct chooser *chooser, uint32_t source, uint32_t edge)
{
    chooser->excerpt.has_edge[edge] = true;
    chooser->excerpt.has_object[source] = true;
    chooser->excerpt.has_object[chooser->heap->graph.target[edge]] = true;
}

/* Returns the object before it on its path, or PATH_START. */
static uint32_t keep_last_hop(struct chooser *chooser, uint32_t object)
{
    const struct paths *paths = &chooser->heap->paths;
    chooser->excerpt.has_object[object] = true;
    if (paths->parent[object] != PATH_START)
        keep_edge(chooser, paths->parent[object], paths->edge[object]);
    return paths->parent[object];
}

/* An object without a holder of its own has its pattern from the nearest above it that has one. */
static void keep_pattern(struct chooser *chooser, uint32_t object)
{
    chooser->excerpt.has_object[object] = true;
    for (; object != PATH_START && (holder_of(chooser->heap, object)->flags & HOLDER_OTHER) &&
           map_get(&chooser->patterns, object) == NONE;
         object = keep_last_hop(chooser, object))
        *map_entry(&chooser->patterns, object) = 0;
}

/* A variable is an attribute of `source`, or of what has that as its __dict__. */
static void keep_scope(struct chooser *chooser, uint32_t source)
{
    const struct graph *reverse = &chooser->heap->reverse;
    if (map_get(&chooser->scopes, source) != NONE)
        return;
    *map_entry(&chooser->scopes, source) = 0;
    for (uint32_t edge = reverse->first[source]; edge < reverse->first[source + 1]; edge++) {
        if (label_form_of(reverse->form[edge]) == LABEL_NAMESPACE) {
            keep_edge(chooser, reverse->target[edge], reverse->label[edge]);
            keep_pattern(chooser, reverse->target[edge]);
            return;
        }
    }
    keep_pattern(chooser, source);
}

static void keep_variables(struct chooser *chooser, uint32_t object)
{
    const struct graph *reverse = &chooser->heap->reverse;
    uint32_t first = reverse->first[object];
    uint32_t count = MIN(reverse->first[object + 1] - first, SNAPSHOT_MOST_REFERRERS);
    for (uint32_t edge = first; edge < first + count; edge++) {
        if (label_form_of(reverse->form[edge]) == LABEL_ATTRIBUTE) {
            keep_edge(chooser, reverse->target[edge], reverse->label[edge]);
            keep_scope(chooser, reverse->target[edge]);
        }
    }
}

/* The object's edge of that form, and with that name unless it is NULL; or NONE. */
static uint32_t find_edge(const struct heap *heap, uint32_t object, enum label_form form,
                          const char *name)
{
    const struct graph *graph = &heap->graph;
    for (uint32_t edge = graph->first[object]; edge < graph->first[object + 1]; edge++)
        if (label_form_of(graph->form[edge]) == form &&
            (name == NULL || string_equal(heap_text(heap, graph->label[edge]), name)))
            return edge;
    return NONE;
}

/* A decorator's object is placed where the function is that it has as __wrapped__. */
static void keep_wrapped(struct chooser *chooser, uint32_t object)
{
    const struct heap *heap = chooser->heap;
    uint32_t to_dict = find_edge(heap, object, LABEL_NAMESPACE, NULL);
    uint32_t scope = to_dict != NONE ? heap->graph.target[to_dict] : object;
    uint32_t edge = find_edge(heap, scope, LABEL_ATTRIBUTE, "__wrapped__");
    if (edge != NONE && to_dict != NONE)
        keep_edge(chooser, object, to_dict);
    if (edge == NONE)
        edge = find_edge(heap, scope = object, LABEL_ATTRIBUTE, "__wrapped__");
    if (edge != NONE)
        keep_edge(chooser, scope, edge);
}

static void keep_example(struct chooser *chooser, const struct holder *holder)
{
    const struct heap *heap = chooser->heap;
    uint32_t object = holder->example;
    uint32_t parent = heap->paths.parent[object];
    chooser->excerpt.has_object[object] = true;
    keep_wrapped(chooser, object);
    bool is_undominated = heap->dominators.parent[object] == NONE && parent != PATH_START;
    if (holder->flags & HOLDER_OVERHEAD)
        return;
    if (is_undominated)
        keep_pattern(chooser, parent);
    if (is_undominated || (holder->flags & (HOLDER_JOINT | HOLDER_VARIABLE)))
        keep_variables(chooser, object);
}

/* A small object that has a name and is an entry too, such as a logger, can be a holder in the next
 * snapshot. Only its address then tells that the name has not passed to another object. */
static bool is_small_named_entry(const struct heap *heap, uint32_t object)
{
    const struct graph *reverse = &heap->reverse;
    uint32_t first = reverse->first[object];
    uint32_t count = reverse->first[object + 1] - first;
    if (count < 2 || !(holder_of(heap, object)->flags & HOLDER_OTHER) ||
        heap->paths.parent[object] == PATH_START || heap->retained[object] == heap->size[object] ||
        label_form_of(heap->graph.form[heap->paths.edge[object]]) != LABEL_ATTRIBUTE)
        return false;
    for (uint32_t edge = first; edge < first + MIN(count, SNAPSHOT_MOST_REFERRERS); edge++) {
        enum label_form form = label_form_of(reverse->form[edge]);
        if (label_is_plural(form) || form == LABEL_KEY)
            return true;
    }
    return false;
}

struct excerpt excerpt_choose(const struct heap *heap)
{
    struct chooser chooser = {heap,
                              {NEW_ARRAY(heap->budget, bool, heap->count),
                               NEW_ARRAY(heap->budget, bool, graph_edge_count(&heap->graph))},
                              .scopes = {0}};
    bool *has_object = chooser.excerpt.has_object;
    for (uint32_t object = 0; object < heap->count; object++)
        has_object[object] = is_small_named_entry(heap, object);
    vec_each (holder, &heap->holders.list)
        if (holder->example != NONE)
            keep_example(&chooser, holder);
    vec_each (local, &heap->locals) {
        uint32_t object = local->object;
        for (int i = 0; i < SNAPSHOT_MOST_GO_BETWEENS && object != PATH_START; i++)
            object = keep_last_hop(&chooser, object);
    }
    vec_each (task, &heap->tasks)
        has_object[task->object] = true;
    vec_each (waste, &heap->waste)
        has_object[waste->example] = true;
    vec_each (survivor, &heap->survivors)
        has_object[survivor->example] = true;
    map_free(&chooser.scopes);
    map_free(&chooser.patterns);
    return chooser.excerpt;
}

void excerpt_free(struct excerpt *excerpt)
{
    memory_free(excerpt->has_object);
    memory_free(excerpt->has_edge);
}
