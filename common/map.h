/* The one hash map, from 64-bit keys to 32-bit indexes. A zeroed map is empty and ready. */
#ifndef COMMON_MAP_H
#define COMMON_MAP_H

#include "common/memory.h"

struct map_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

struct map {
    struct map_slot *slots;
    size_t capacity; /* a power of two, or 0 */
    size_t count;
    struct budget *budget;
};

#define AUTO_MAP CLEANUP(map_free) struct map

/* Spreads every bit of `value` over the result. No two values give the same result. */
static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 29)) * 0xd1b54a32d192ed03U;
    return value ^ (value >> 32);
}

/* The slot that has `key`, or the free one where it belongs. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
    size_t at = hash_mix(key) & (map->capacity - 1);
    while (map->slots[at].used && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

/* Returns the key's value, or NONE. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    if (map->count == 0)
        return NONE;
    const struct map_slot *slot = map_probe(map, key);
    return slot->used ? slot->value : NONE;
}

/* Returns where the key's value is kept, adding the key with the value NONE if it is new. The
 * pointer is good until the next key is added. */
uint32_t *map_entry(struct map *map, uint64_t key);
/* Removes every key, and keeps the room. */
void map_clear(struct map *map);
void map_free(struct map *map);

#endif
