#include "dumper/cpython/dicts.h"

#include "dumper/cpython/scalars.h"

#define KIND_GENERAL 0
#define MAX_LOG2_SIZE 40
#define LEAST_INTERNED 256

struct dict_keys dict_keys_read(const struct python *python, uint64_t address)
{
    const struct layout *layout = python->layout;
    struct dict_keys keys = {.address = address, .stride = 3 * WORD};
    uint64_t slots;
    uint64_t index_bytes;
    if (layout->keys_kind != ABSENT) {
        uint8_t log2_slots = python_u8(python, address + layout->keys_log2_size);
        uint8_t log2_bytes = python_u8(python, address + layout->keys_log2_index_bytes);
        slots = (uint64_t)1 << MIN(log2_slots, MAX_LOG2_SIZE);
        index_bytes = (uint64_t)1 << MIN(log2_bytes, MAX_LOG2_SIZE);
        keys.general = python_u8(python, address + layout->keys_kind) == KIND_GENERAL;
        keys.stride = keys.general ? 3 * WORD : 2 * WORD;
    } else {
        slots = MIN(python_word(python, address + layout->keys_size), (uint64_t)1 << MAX_LOG2_SIZE);
        index_bytes = slots * (slots <= 0xff         ? 1
                               : slots <= 0xffff     ? 2
                               : slots <= UINT32_MAX ? 4
                                                     : 8);
        keys.general = python_word(python, address + layout->keys_lookup) == python->general_lookup;
    }
    keys.capacity = slots * 2 / 3;
    keys.count = python_word(python, address + layout->keys_count);
    keys.size = layout->keys_indices + index_bytes + keys.capacity * keys.stride;
    const uint8_t *bytes = python_bytes(python, address, keys.size);
    if (address == 0 || bytes == NULL || keys.count > keys.capacity)
        return (struct dict_keys){.address = address};
    /* Entries of three words start with the hash. */
    keys.entries = bytes + layout->keys_indices + index_bytes + (keys.stride - 2 * WORD);
    return keys;
}

struct dict_cursor dict_open_table(const struct python *python, uint64_t keys, uint64_t values)
{
    const struct layout *layout = python->layout;
    struct dict_cursor cursor = {.keys = dict_keys_read(python, keys)};
    if (values == 0)
        return cursor;
    if (layout->values_capacity != ABSENT) {
        uint8_t capacity = python_u8(python, values + layout->values_capacity);
        cursor.keys.count = MIN(cursor.keys.count, capacity);
    }
    cursor.values = python_array(python, values + layout->values_items, cursor.keys.count, WORD);
    if (cursor.values == NULL)
        cursor.keys.count = 0;
    return cursor;
}

struct dict_cursor dict_open(const struct python *python, uint64_t dict)
{
    const struct layout *layout = python->layout;
    uint64_t type = python_word(python, dict + layout->object_type);
    if (type != python->runtime->dict_type &&
        !(python_word(python, type + layout->type_flags) & TYPE_FLAG_DICT))
        return (struct dict_cursor){0};
    return dict_open_table(python, python_word(python, dict + layout->dict_keys),
                           python_word(python, dict + layout->dict_values));
}

uint64_t dict_get(const struct python *python, uint64_t dict, const char *key)
{
    struct dict_entry entry;
    for (struct dict_cursor at = dict_open(python, dict); dict_next(&at, &entry);)
        if (str_equals(python, entry.key, key))
            return entry.value;
    return 0;
}

uint64_t dict_values_size(const struct python *python, const struct dict_keys *keys,
                          uint64_t values)
{
    const struct layout *layout = python->layout;
    if (layout->values_capacity != ABSENT) {
        /* A header, the values, and a byte for each one's place in the order of insertion. */
        uint64_t capacity = python_u8(python, values + layout->values_capacity);
        return layout->values_items + capacity * WORD + ROUND_UP(capacity, WORD);
    }
    if (layout->keys_kind == ABSENT)
        return keys->capacity * WORD;
    /* The room that shared keys offer shrinks with each of the first instances, and the values
     * don't record what it was. The byte before them is the size of what precedes them. */
    uint64_t usable = python_word(python, keys->address + layout->keys_usable);
    return MIN(keys->count + usable, keys->capacity) * WORD + python_u8(python, values - 1);
}

bool dict_looks_interned(const struct python *python, uint64_t dict)
{
    const struct layout *layout = python->layout;
    if (!space_has_data(&python->space, dict) ||
        python_word(python, dict + layout->object_type) != python->runtime->dict_type ||
        python_word(python, dict + layout->dict_used) < LEAST_INTERNED)
        return false;
    struct dict_cursor at = dict_open(python, dict);
    struct dict_entry entry;
    struct str str;
    for (int i = 0; i < LEAST_INTERNED; i++)
        if (!dict_next(&at, &entry) || entry.key != entry.value ||
            !str_read(python, entry.key, &str) || !str.interned)
            return false;
    return true;
}
