#include "analyzer/analysis/objects/garbage.h"

#include "analyzer/analysis/objects/native.h"

/* A row's key is its kind above its type. It marks the tracked objects. */
static struct counter_row *add_object(struct counter *counter, unsigned kind,
                                      const struct node *node)
{
    struct counter_row *row = counter_add(counter, (uint64_t)kind << 32 | node->type, node->size);
    row->marked += object_generation(node->flags) >= 0;
    return row;
}

static void count_garbage(const struct cycles *cycles, struct counter *counter)
{
    for (uint32_t node = 0; node < cycles->garbage.graph.node_count; node++) {
        struct counter_row *row =
            add_object(counter, cycles->fate[node], &cycles->garbage.nodes.items[node]);
        if (row->example == NONE || (cycles->on_cycle[node] && !cycles->on_cycle[row->example]))
            row->example = node;
    }
    vec_each (row, &counter->rows)
        row->example = cycles->garbage.objects.items[row->example];
}

static void count_external(const struct type_names *types, struct counter *counter, bool *counted)
{
    AUTO_CURSOR struct object_cursor cursor = snapshot_objects_flagged(
        types->snapshot, OBJECT_UNEXPLAINED | OBJECT_GARBAGE, OBJECT_UNEXPLAINED);
    for (struct object_outline object; objects_next(&cursor, &object);) {
        struct node node = {object.size, type_names_get(types, object.type), object.flags};
        struct counter_row *row = add_object(counter, GARBAGE_EXTERNAL, &node);
        if (row->example == NONE || node.size >= row->size / row->count)
            row->example = object.id;
        counted[object.id] = true;
    }
}

/* A buffer that a live object uses too is not garbage. */
static void count_native(const struct type_names *types, const struct cycles *cycles,
                         struct counter *counter, const bool *counted)
{
    AUTO_NATIVE_CHARGES charges = native_freed(types->snapshot, counted);
    vec_each (charge, &charges.list) {
        uint32_t node = subgraph_node(&cycles->garbage, charge->object);
        uint64_t kind = node != NONE ? cycles->fate[node] : GARBAGE_EXTERNAL;
        struct counter_row *row = counter_add_native(
            counter, kind << 32 | type_names_get(types, charge->type), charge->bytes);
        row->example = row->example != NONE ? row->example : charge->object;
    }
}

struct garbage garbage_find(struct snapshot *snapshot)
{
    struct garbage garbage = {0};
    AUTO_TYPE_NAMES types = type_names_load(snapshot, &garbage.names);
    garbage.cycles = cycles_find(&types);
    AUTO_COUNTER counter = {0};
    count_garbage(&garbage.cycles, &counter);
    AUTO_FREE bool *counted = NEW_ARRAY(NULL, bool, snapshot->object_count);
    vec_each (object, &garbage.cycles.garbage.objects)
        counted[*object] = true;
    count_external(&types, &counter, counted);
    count_native(&types, &garbage.cycles, &counter, counted);
    counter_sort(&counter);
    vec_each (row, &counter.rows)
        vec_push(&garbage.groups,
                 (struct garbage_group){(unsigned)(row->key >> 32),
                                        intern_text(&garbage.names, (uint32_t)row->key), row->count,
                                        row->marked, row->size, row->native, row->example});
    return garbage;
}

struct cycle garbage_cycle(const struct garbage *garbage, struct snapshot *snapshot,
                           const struct garbage_group *group)
{
    uint32_t node = subgraph_node(&garbage->cycles.garbage, group->example);
    if (node == NONE || !garbage->cycles.on_cycle[node])
        return (struct cycle){0};
    return cycles_example(&garbage->cycles, snapshot, node);
}

void garbage_free(struct garbage *garbage)
{
    vec_free(&garbage->groups);
    cycles_free(&garbage->cycles);
    intern_free(&garbage->names);
}
