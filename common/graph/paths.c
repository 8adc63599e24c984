#include "common/graph/paths.h"

#include <string.h>

#include "common/graph/label.h"

void paths_init(struct paths *paths, uint32_t node_count, struct budget *budget)
{
    *paths = (struct paths){
        .parent = NEW_ARRAY(budget, uint32_t, node_count),
        .edge = NEW_ARRAY(budget, uint32_t, node_count),
        .order = NEW_ARRAY(budget, uint32_t, node_count),
        .guesses.budget = budget,
        .detours.budget = budget,
    };
    memset(paths->parent, 0xff, node_count * sizeof(uint32_t));
}

static bool reach(struct paths *paths, uint32_t node, uint32_t parent, uint32_t edge)
{
    if (paths->parent[node] != NONE)
        return false;
    paths->parent[node] = parent;
    paths->edge[node] = edge;
    paths->order[paths->count++] = node;
    return true;
}

void paths_start(struct paths *paths, uint32_t node, uint32_t tag)
{
    reach(paths, node, PATH_START, tag);
}

void paths_follow(struct paths *paths, const struct graph *graph, uint32_t node, uint32_t edge)
{
    reach(paths, graph->target[edge], node, edge);
}

static bool is_detour(const struct paths *paths, const struct graph *graph, uint32_t edge)
{
    if (graph->form[edge] != edge_form(EDGE_STRONG, LABEL_ATTRIBUTE))
        return false;
    uint32_t label = graph->label[edge];
    return label != 0 && (label == paths->detour_labels[0] || label == paths->detour_labels[1]);
}

static void prefer_public(struct paths *paths, const struct graph *graph, uint32_t edge)
{
    uint32_t *best = &paths->edge[graph->target[edge]];
    uint8_t attribute = edge_form(EDGE_STRONG, LABEL_ATTRIBUTE);
    if (paths->names != NULL && graph->form[edge] == attribute && graph->form[*best] == attribute &&
        label_is_better_name(intern_text(paths->names, graph->label[edge]),
                             intern_text(paths->names, graph->label[*best])))
        *best = edge;
}

/* Returns the node's namespace if it is the first to reach that, or NONE. */
static uint32_t expand(struct paths *paths, const struct graph *graph, uint32_t node,
                       bool allow_guesses)
{
    uint32_t namespace = NONE;
    for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
        uint32_t target = graph->target[edge];
        enum edge_kind kind = edge_kind_of(graph->form[edge]);
        if (paths->parent[target] == node)
            prefer_public(paths, graph, edge);
        if (kind == EDGE_GUESSED && !allow_guesses) {
            vec_push(&paths->guesses, node);
            vec_push(&paths->guesses, edge);
        } else if (is_detour(paths, graph, edge)) {
            vec_push(&paths->detours, node);
            vec_push(&paths->detours, edge);
        } else if (kind != EDGE_WEAK && reach(paths, target, node, edge) &&
                   label_form_of(graph->form[edge]) == LABEL_NAMESPACE) {
            namespace = target;
        }
    }
    return namespace;
}

static void follow_waiting(struct paths *paths, const struct graph *graph, vec_u32 *waiting)
{
    for (size_t i = 0; i < waiting->count; i += 2) {
        uint32_t edge = waiting->items[i + 1];
        reach(paths, graph->target[edge], waiting->items[i], edge);
    }
    waiting->count = 0;
}

void paths_extend(struct paths *paths, const struct graph *graph, bool allow_guesses)
{
    if (allow_guesses)
        follow_waiting(paths, graph, &paths->guesses);
    /* A namespace is expanded along with its owner. Doing it again in its turn finds nothing. */
    while (paths->expanded < paths->count)
        for (uint32_t node = paths->order[paths->expanded++]; node != NONE;)
            node = expand(paths, graph, node, allow_guesses);
}

void paths_take_detours(struct paths *paths, const struct graph *graph)
{
    memset(paths->detour_labels, 0, sizeof paths->detour_labels);
    follow_waiting(paths, graph, &paths->detours);
}

void paths_free(struct paths *paths)
{
    memory_free(paths->parent);
    memory_free(paths->edge);
    memory_free(paths->order);
    vec_free(&paths->guesses);
    vec_free(&paths->detours);
    *paths = (struct paths){0};
}
