#include "dumper/discover/tables.h"
#include "dumper/discover/unsettled.h"

/* Less than this makes no finding. */
#define NOTABLE_BYTES (256 * KIB)
/* Libraries such as pandas hold this much from C in any case. */
#define NOTABLE_IN_ALL (2 * MIB)

/* Nothing that is known refers to it. */
static bool is_orphan(const struct unsettled_input *input, uint32_t id)
{
    return id != NONE && input->surplus[id] > 0 &&
           (uint32_t)input->surplus[id] >= input->heap->refcount[id];
}

/* Adds the sizes of an object and of all that only it refers to, until there are `enough`. */
static void weigh(const struct heap *heap, uint32_t id, uint64_t enough, uint64_t *bytes)
{
    const struct graph *graph = &heap->graph;
    AUTO_VEC vec_u32 pending = {0};
    vec_push(&pending, id);
    while (pending.count > 0 && *bytes < enough) {
        uint32_t owner = vec_pop(&pending);
        *bytes += MAX(heap->size[owner], WORD);
        for (uint32_t edge = graph->first[owner];
             edge < graph->first[owner + 1] && pending.count < enough / WORD; edge++)
            if (graph_edge_keeps_alive(graph, edge) && heap->refcount[graph->target[edge]] == 1 &&
                !(heap->flags[graph->target[edge]] & OBJECT_IMMORTAL))
                vec_push(&pending, graph->target[edge]);
    }
}

static uint64_t weigh_orphans(const struct unsettled_input *input)
{
    uint64_t bytes = 0;
    for (uint32_t id = 0; id < input->heap->count && bytes < NOTABLE_IN_ALL; id++)
        if (is_orphan(input, id))
            weigh(input->heap, id, NOTABLE_IN_ALL, &bytes);
    return bytes;
}

/* `*has_freed` tells a table that is being emptied from an array that C code keeps objects in. */
static uint64_t weigh_table(const struct unsettled_input *input, const struct table *table,
                            bool *has_freed)
{
    const struct inventory *inventory = input->inventory;
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < table->slots; i++) {
        uint64_t word = image_word(inventory->image, table->address + i * WORD);
        uint32_t id = inventory_id(inventory, word);
        if (is_orphan(input, id))
            weigh(input->heap, id, NOTABLE_BYTES, &bytes);
        else if (id == NONE && types_of(inventory->types, word) != NULL)
            *has_freed = true;
    }
    return bytes;
}

void unsettled_note(struct unsettled_input input, bool all_are_restored)
{
    uint64_t in_all = weigh_orphans(&input);
    AUTO_VEC vec_table tables = {.budget = input.heap->budget};
    if (in_all >= NOTABLE_BYTES)
        tables_find(input.inventory, input.blocks, 0, &tables);
    bool is_moving = !all_are_restored && in_all >= NOTABLE_IN_ALL;
    bool is_emptying = false;
    vec_each (table, &tables) {
        bool has_freed = false;
        if (weigh_table(&input, table, &has_freed) >= NOTABLE_BYTES) {
            is_moving |= !all_are_restored;
            is_emptying |= has_freed;
        }
    }
    if (is_moving || is_emptying)
        facts_note_partial(&input.heap->facts,
                           "The process was copied while it %s a container, whose items are shown "
                           "as held by C code.",
                           is_moving ? "sorted or resized" : "emptied");
}
