#include "common/graph/graph.h"

#include <string.h>

uint32_t graph_source(const struct graph *graph, uint32_t edge)
{
    uint32_t low = 0;
    for (uint32_t high = graph->node_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->first[middle + 1] <= edge)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int compare_added(const void *left, const void *right)
{
    const struct added_edge *a = left;
    const struct added_edge *b = right;
    if (a->source != b->source)
        return COMPARE(a->source, b->source);
    return a->label != b->label ? COMPARE(a->label, b->label) : COMPARE(a->target, b->target);
}

void graph_add_edges(struct graph *graph, struct added_edge *added, size_t count,
                     struct budget *budget)
{
    vec_sort_items(budget, added, count, sizeof *added, compare_added);
    uint32_t end = graph_edge_count(graph);
    graph->target = memory_resize(budget, graph->target, end + count, sizeof *graph->target);
    graph->label = memory_resize(budget, graph->label, end + count, sizeof *graph->label);
    graph->form = memory_resize(budget, graph->form, end + count, sizeof *graph->form);
    /* From the last one down, each moves the edges after it up by the number still to add. */
    for (uint32_t node = graph->node_count; count > 0; count--) {
        uint32_t source = added[count - 1].source;
        uint32_t start = node > source ? graph->first[source + 1] : end;
        for (; node > source; node--)
            graph->first[node] += (uint32_t)count;
        size_t moved = end - start;
        memmove(graph->target + start + count, graph->target + start,
                moved * sizeof *graph->target);
        memmove(graph->label + start + count, graph->label + start, moved * sizeof *graph->label);
        memmove(graph->form + start + count, graph->form + start, moved * sizeof *graph->form);
        graph->target[start + count - 1] = added[count - 1].target;
        graph->label[start + count - 1] = added[count - 1].label;
        graph->form[start + count - 1] = added[count - 1].form;
        end = start;
    }
}

void graph_reverse(const struct graph *graph, struct budget *budget, struct graph *reverse)
{
    uint32_t nodes = graph->node_count;
    uint32_t edges = graph_edge_count(graph);
    *reverse = (struct graph){
        .node_count = nodes,
        .first = NEW_ARRAY(budget, uint32_t, (size_t)nodes + 2),
        .target = NEW_ARRAY(budget, uint32_t, edges),
        .form = NEW_ARRAY(budget, uint8_t, edges),
        .label = NEW_ARRAY(budget, uint32_t, edges),
    };
    /* Counted two places up, so that filling each row leaves first[] one place up from its start:
     * at the start of the next. */
    uint32_t *first = reverse->first;
    for (uint32_t edge = 0; edge < edges; edge++)
        first[graph->target[edge] + 2]++;
    for (uint32_t node = 2; node < nodes + 2; node++)
        first[node] += first[node - 1];
    for (uint32_t node = 0; node < nodes; node++) {
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t at = first[graph->target[edge] + 1]++;
            reverse->target[at] = node;
            reverse->form[at] = graph->form[edge];
            reverse->label[at] = edge;
        }
    }
}

void graph_reach(const struct graph *graph, vec_u32 *stack, bool *reached)
{
    vec_each (node, stack)
        reached[*node] = true;
    while (stack->count > 0) {
        uint32_t node = vec_pop(stack);
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t target = graph->target[edge];
            if (!reached[target] && graph_edge_keeps_alive(graph, edge)) {
                reached[target] = true;
                vec_push(stack, target);
            }
        }
    }
}

struct visit {
    uint32_t node;
    uint32_t edge;
    uint32_t number;
};

struct component_search {
    const struct graph *graph;
    const bool *skipped;
    uint32_t *component;
    uint32_t *low; /* 0 until the node is visited */
    uint32_t visited;
    vec_u32 open; /* visited nodes that have no component yet */
    VEC(struct visit) path;
};

static void enter(struct component_search *search, uint32_t node)
{
    search->low[node] = ++search->visited;
    vec_push(&search->open, node);
    vec_push(&search->path, (struct visit){node, search->graph->first[node], search->visited});
}

/* One step of Tarjan's algorithm. An edge is looked at again after the search below it. */
static void advance(struct component_search *search)
{
    const struct graph *graph = search->graph;
    struct visit *visit = vec_last(&search->path);
    for (; visit->edge < graph->first[visit->node + 1]; visit->edge++) {
        uint32_t target = graph->target[visit->edge];
        if (search->skipped[target] || !graph_edge_keeps_alive(graph, visit->edge))
            continue;
        if (search->low[target] == 0) {
            enter(search, target);
            return;
        }
        if (search->component[target] == NONE)
            search->low[visit->node] = MIN(search->low[visit->node], search->low[target]);
    }
    if (search->low[visit->node] == visit->number)
        while (search->component[visit->node] == NONE)
            search->component[vec_pop(&search->open)] = visit->node;
    search->path.count--;
}

uint32_t *graph_components(const struct graph *graph, const bool *skipped, struct budget *budget)
{
    struct component_search search = {
        .graph = graph,
        .skipped = skipped,
        .component = NEW_ARRAY(budget, uint32_t, graph->node_count),
        .low = NEW_ARRAY(budget, uint32_t, graph->node_count),
        .open.budget = budget,
        .path.budget = budget,
    };
    memset(search.component, 0xff, graph->node_count * sizeof(uint32_t));
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (skipped[node] || search.low[node] != 0)
            continue;
        enter(&search, node);
        while (search.path.count > 0)
            advance(&search);
    }
    memory_free(search.low);
    vec_free(&search.open);
    vec_free(&search.path);
    return search.component;
}

void graph_find_entries(const struct graph *graph, const bool *reached, struct budget *budget,
                        vec_u32 *entries)
{
    AUTO_FREE uint32_t *component = graph_components(graph, reached, budget);
    AUTO_FREE bool *entered = NEW_ARRAY(budget, bool, graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (reached[node])
            continue;
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t other = component[graph->target[edge]];
            if (other != NONE && other != component[node] && graph_edge_keeps_alive(graph, edge))
                entered[other] = true;
        }
    }
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (component[node] == node && !entered[node])
            vec_push(entries, node);
}

void graph_free(struct graph *graph)
{
    memory_free(graph->first);
    memory_free(graph->target);
    memory_free(graph->form);
    memory_free(graph->label);
    *graph = (struct graph){0};
}
