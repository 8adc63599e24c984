#include "dumper/derive/waste.h"

void waste_record(struct heap *heap, const uint8_t *traits, const uint32_t *spare)
{
    static const char *const kinds[] = {"duplicate", "overallocated", "empty"};
    AUTO_MAP rows = {0};
    for (uint32_t id = 0; id < heap->count; id++) {
        if ((spare[id] == 0 && heap->length[id] != 0) || (heap->flags[id] & OBJECT_IMMORTAL))
            continue;
        uint8_t of_type = traits[heap->type[id]];
        if (spare[id] == 0 && !(of_type & TRAIT_CONTAINER))
            continue;
        uint64_t kind = of_type & TRAIT_TEXT ? 0 : spare[id] != 0 ? 1 : 2;
        uint32_t holder = heap->holders.of_node[id];
        uint32_t *row = map_entry(&rows, ((uint64_t)holder << 32 | heap->type[id]) << 2 | kind);
        if (*row == NONE) {
            *row = (uint32_t)heap->waste.count;
            vec_push(&heap->waste,
                     (struct heap_waste){kinds[kind], holder, heap->type[id], 0, 0, id});
        }
        heap->waste.items[*row].count++;
        heap->waste.items[*row].wasted += spare[id] != 0 ? spare[id] : heap->size[id];
    }
}
