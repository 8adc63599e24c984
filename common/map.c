#include "common/map.h"

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity == 0 ? 16 : old.capacity * 2;
    map->slots = NEW_ARRAY(map->budget, struct map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *map_probe(map, old.slots[i].key) = old.slots[i];
    memory_free(old.slots);
}

uint32_t *map_entry(struct map *map, uint64_t key)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    struct map_slot *slot = map_probe(map, key);
    if (!slot->used) {
        *slot = (struct map_slot){key, NONE, true};
        map->count++;
    }
    return &slot->value;
}

void map_clear(struct map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        map->slots[i].used = false;
    map->count = 0;
}

void map_free(struct map *map)
{
    memory_free(map->slots);
    *map = (struct map){.budget = map->budget};
}
