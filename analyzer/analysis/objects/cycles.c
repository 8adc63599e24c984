#include "analyzer/analysis/objects/cycles.h"

#include "schema/read/objects.h"
#include "schema/read/references.h"

enum {
    MOST_HOPS_SHOWN = 10
};

static int generation_of(const struct cycles *cycles, uint32_t node)
{
    return object_generation(cycles->garbage.nodes.items[node].flags);
}

/* True for a reference that adds to a count, and that the collector can't account for. */
static bool is_unseen(const struct cycles *cycles, uint32_t source, uint32_t edge)
{
    enum edge_kind kind = edge_kind_of(cycles->garbage.graph.form[edge]);
    return kind != EDGE_UNCOUNTED && (kind != EDGE_STRONG || generation_of(cycles, source) < 0);
}

/* Gives the fate to all that `starts` reach and that have no worse one. */
static void spread(struct cycles *cycles, vec_u32 *starts, bool *settled, enum fate fate)
{
    graph_reach(&cycles->garbage.graph, starts, settled);
    for (uint32_t node = 0; node < cycles->garbage.graph.node_count; node++)
        if (settled[node] && cycles->fate[node] == FATE_COLLECTABLE)
            cycles->fate[node] = (uint8_t)fate;
    vec_free(starts);
}

static void decide_fates(struct cycles *cycles)
{
    const struct graph *graph = &cycles->garbage.graph;
    vec_u32 starts[FATE_COUNT] = {0};
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (generation_of(cycles, node) == GENERATION_FROZEN)
            vec_push(&starts[FATE_FROZEN], node);
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t target = graph->target[edge];
            bool within = cycles->component[target] == cycles->component[node];
            cycles->on_cycle[node] |= within;
            if (!is_unseen(cycles, node, edge))
                continue;
            if (within)
                vec_push(&starts[FATE_UNCOLLECTABLE], target);
            else if (generation_of(cycles, target) >= 0)
                vec_push(&starts[FATE_DEFERRED], target);
        }
    }
    AUTO_FREE bool *settled = NEW_ARRAY(NULL, bool, graph->node_count);
    for (enum fate fate = FATE_UNCOLLECTABLE; fate > FATE_COLLECTABLE; fate--)
        spread(cycles, &starts[fate], settled, fate);
}

struct cycles cycles_find(const struct type_names *types)
{
    struct cycles cycles = {.garbage = subgraph_load(types, OBJECT_GARBAGE)};
    uint32_t count = cycles.garbage.graph.node_count;
    AUTO_FREE bool *skipped = NEW_ARRAY(NULL, bool, count);
    cycles.fate = NEW_ARRAY(NULL, uint8_t, count);
    cycles.on_cycle = NEW_ARRAY(NULL, bool, count);
    cycles.component = graph_components(&cycles.garbage.graph, skipped, NULL);
    decide_fates(&cycles);
    return cycles;
}

/* Searches breadth first until it is back at `start`, noting where it came to each node from. */
static void search_cycle(const struct cycles *cycles, uint32_t start, struct map *came_from)
{
    const struct graph *graph = &cycles->garbage.graph;
    AUTO_VEC vec_u32 queue = {0};
    vec_push(&queue, start);
    for (size_t next = 0; next < queue.count && map_get(came_from, start) == NONE; next++) {
        uint32_t node = queue.items[next];
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t target = graph->target[edge];
            if (cycles->component[target] == cycles->component[start] &&
                map_get(came_from, target) == NONE) {
                *map_entry(came_from, target) = node;
                vec_push(&queue, target);
            }
        }
    }
}

struct cycle cycles_example(const struct cycles *cycles, struct snapshot *snapshot, uint32_t node)
{
    CLEANUP(map_free) struct map came_from = {0};
    search_cycle(cycles, node, &came_from);
    AUTO_VEC vec_u32 backwards = {0};
    vec_push(&backwards, node);
    do
        vec_push(&backwards, map_get(&came_from, *vec_last(&backwards)));
    while (*vec_last(&backwards) != node);

    const uint32_t *objects = cycles->garbage.objects.items;
    struct cycle cycle = {0};
    for (size_t shown = 0; backwards.count > 1 && shown < MOST_HOPS_SHOWN; shown++) {
        uint32_t source = vec_pop(&backwards);
        struct reference_row hop;
        if (!snapshot_reference_between(snapshot, objects[source], objects[*vec_last(&backwards)],
                                        &hop))
            break;
        cycle.guessed |= hop.kind == EDGE_GUESSED;
        if (hop.label.form != LABEL_NAMESPACE || backwards.count == 1)
            label_append_path(&cycle.hops, &hop.label);
    }
    cycle.more = backwards.count - 1;
    return cycle;
}

void cycles_free(struct cycles *cycles)
{
    subgraph_free(&cycles->garbage);
    memory_free(cycles->fate);
    memory_free(cycles->component);
    memory_free(cycles->on_cycle);
}
