#include "analyzer/heap/subgraph.h"

struct edges {
    vec_u32 targets;
    VEC(uint8_t) forms;
};

static void load_nodes(const struct type_names *types, unsigned flags, struct subgraph *subgraph)
{
    AUTO_QUERY query = query_with(
        types->snapshot,
        "SELECT id, type, size, flags FROM object WHERE flags & ?1 = ?1 ORDER BY id", flags);
    while (query_next(&query)) {
        vec_push(&subgraph->objects, query_object(&query, 0));
        vec_push(&subgraph->nodes, (struct node){.type = type_names_read(types, &query, 1),
                                                 .size = query_amount(&query, 2),
                                                 .flags = (uint32_t)query_integer(&query, 3)});
    }
    if (flags == 0 && subgraph->nodes.count != types->snapshot->object_count)
        snapshot_damaged(types->snapshot, "an object is missing");
}

static uint32_t node_of(const struct subgraph *subgraph, uint32_t object)
{
    const vec_u32 *objects = &subgraph->objects;
    if (object < objects->count && objects->items[object] == object)
        return object;
    const uint32_t *found =
        bsearch(&object, objects->items, objects->count, sizeof object, compare_u32);
    return found != NULL ? (uint32_t)(found - objects->items) : NONE;
}

/* Reads rows of src, dst and form. `first[node + 1]` counts the node's edges. */
static void load_edges(struct query *query, struct subgraph *subgraph, struct edges *edges,
                       uint32_t *last_source)
{
    while (query_next(query)) {
        uint32_t source = node_of(subgraph, query_object(query, 0));
        uint32_t target = node_of(subgraph, query_object(query, 1));
        uint8_t form = (uint8_t)query_integer(query, 2);
        if (source == NONE || target == NONE || edge_kind_of(form) == EDGE_WEAK)
            continue;
        if (source < *last_source || edges->targets.count >= SNAPSHOT_MAX_REFERENCES) {
            snapshot_damaged(query->snapshot, "its references are out of order");
            return;
        }
        *last_source = source;
        subgraph->graph.first[source + 1]++;
        vec_push(&edges->targets, target);
        vec_push(&edges->forms, form);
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
    uint32_t last_source = 0;
    /* One query for each run of consecutive ids: the whole heap is one run. */
    for (uint32_t start = 0, end; start < count; start = end) {
        const uint32_t *ids = subgraph.objects.items;
        for (end = start + 1; end < count && ids[end] == ids[end - 1] + 1;)
            end++;
        AUTO_QUERY query = query_with(
            snapshot, "SELECT src, dst, form FROM edge WHERE src BETWEEN ?1 AND ?2 ORDER BY src",
            ids[start], ids[end - 1]);
        load_edges(&query, &subgraph, &edges, &last_source);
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
