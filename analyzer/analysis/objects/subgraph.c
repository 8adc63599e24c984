#include "analyzer/analysis/objects/subgraph.h"

#include "schema/read/objects.h"
#include "schema/read/references.h"

struct edges {
    vec_u32 targets;
    VEC(uint8_t) forms;
    uint32_t last_source;
};

static void load_nodes(const struct type_names *types, unsigned flags, struct subgraph *subgraph)
{
    AUTO_CURSOR struct object_cursor cursor =
        snapshot_objects_flagged(types->snapshot, flags, flags);
    for (struct object_outline object; objects_next(&cursor, &object);) {
        vec_push(&subgraph->objects, object.id);
        vec_push(&subgraph->nodes,
                 (struct node){object.size, type_names_get(types, object.type), object.flags});
    }
}

uint32_t subgraph_node(const struct subgraph *subgraph, uint32_t object)
{
    const vec_u32 *objects = &subgraph->objects;
    if (objects->count == 0)
        return NONE;
    if (object < objects->count && objects->items[object] == object)
        return object;
    const uint32_t *found =
        bsearch(&object, objects->items, objects->count, sizeof object, compare_u32);
    return found != NULL ? (uint32_t)(found - objects->items) : NONE;
}

/* `first[node + 1]` counts the node's edges. */
static void load_edges(struct snapshot *snapshot, struct edge_cursor *cursor,
                       struct subgraph *subgraph, struct edges *edges)
{
    for (struct edge_row edge; edges_next(cursor, &edge);) {
        uint32_t source = subgraph_node(subgraph, edge.source);
        uint32_t target = subgraph_node(subgraph, edge.target);
        if (source == NONE || target == NONE || edge_kind_of(edge.form) == EDGE_WEAK)
            continue;
        if (source < edges->last_source || edges->targets.count >= SNAPSHOT_MAX_REFERENCES) {
            snapshot_damaged(snapshot, "its references are out of order");
            return;
        }
        edges->last_source = source;
        subgraph->graph.first[source + 1]++;
        vec_push(&edges->targets, target);
        vec_push(&edges->forms, edge.form);
    }
}

struct subgraph subgraph_load(const struct type_names *types, unsigned flags)
{
    struct snapshot *snapshot = types->snapshot;
    struct subgraph subgraph = {0};
    load_nodes(types, flags, &subgraph);
    uint32_t count = (uint32_t)subgraph.nodes.count;
    subgraph.graph.node_count = count;
    subgraph.graph.first = NEW_ARRAY(NULL, uint32_t, (size_t)count + 1);

    struct edges edges = {0};
    /* One query for each run of consecutive ids: the whole heap is one run. */
    for (uint32_t start = 0, end; start < count; start = end) {
        const uint32_t *ids = subgraph.objects.items;
        for (end = start + 1; end < count && ids[end] == ids[end - 1] + 1;)
            end++;
        AUTO_CURSOR struct edge_cursor cursor = snapshot_edges(snapshot, ids[start], ids[end - 1]);
        load_edges(snapshot, &cursor, &subgraph, &edges);
    }
    for (uint32_t node = 0; node < count; node++)
        subgraph.graph.first[node + 1] += subgraph.graph.first[node];
    subgraph.graph.target = edges.targets.items;
    subgraph.graph.form = edges.forms.items;
    return subgraph;
}

void subgraph_free(struct subgraph *subgraph)
{
    graph_free(&subgraph->graph);
    vec_free(&subgraph->nodes);
    vec_free(&subgraph->objects);
}
