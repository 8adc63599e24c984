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

/* Returns the node's namespace if it is the first to reach that, or NONE. */
static uint32_t expand(struct paths *paths, const struct graph *graph, uint32_t node,
                       bool allow_guesses)
{
    uint32_t namespace = NONE;
    for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
        uint32_t target = graph->target[edge];
        enum edge_kind kind = edge_kind_of(graph->form[edge]);
        if (kind == EDGE_GUESSED && !allow_guesses) {
            vec_push(&paths->guesses, node);
            vec_push(&paths->guesses, edge);
        } else if (kind != EDGE_WEAK && reach(paths, target, node, edge) &&
                   label_form_of(graph->form[edge]) == LABEL_NAMESPACE) {
            namespace = target;
        }
    }
    return namespace;
}

void paths_extend(struct paths *paths, const struct graph *graph, bool allow_guesses)
{
    if (allow_guesses) {
        for (size_t i = 0; i < paths->guesses.count; i += 2) {
            uint32_t edge = paths->guesses.items[i + 1];
            reach(paths, graph->target[edge], paths->guesses.items[i], edge);
        }
        paths->guesses.count = 0;
    }
    /* A namespace is expanded along with its owner. Doing it again in its turn finds nothing. */
    while (paths->expanded < paths->count)
        for (uint32_t node = paths->order[paths->expanded++]; node != NONE;)
            node = expand(paths, graph, node, allow_guesses);
}

void paths_free(struct paths *paths)
{
    memory_free(paths->parent);
    memory_free(paths->edge);
    memory_free(paths->order);
    vec_free(&paths->guesses);
    *paths = (struct paths){0};
}
