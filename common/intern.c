#include "common/intern.h"

#include <string.h>
#include <xxhash.h>

void intern_init(struct intern_table *table, struct budget *budget)
{
    *table = (struct intern_table){
        .bytes.budget = budget, .starts.budget = budget, .ids.budget = budget};
}

/* Returns the entry's id, or NONE and the map key under which to add it. Entries with equal
 * hashes take consecutive keys. */
static uint32_t look_up(const struct intern_table *table, const void *bytes, size_t length,
                        uint64_t *key)
{
    for (*key = XXH3_64bits(bytes, length);; ++*key) {
        uint32_t id = map_get(&table->ids, *key);
        if (id == NONE ||
            (intern_length(table, id) == length && !memcmp(intern_text(table, id), bytes, length)))
            return id;
    }
}

uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t length)
{
    uint64_t key;
    return look_up(table, bytes, length, &key);
}

uint32_t intern_bytes(struct intern_table *table, const void *bytes, size_t length)
{
    uint64_t key;
    uint32_t id = look_up(table, bytes, length, &key);
    if (id != NONE)
        return id;
    id = intern_count(table);
    *map_entry(&table->ids, key) = id;
    vec_push(&table->starts, table->bytes.count);
    vec_reserve(&table->bytes, table->bytes.count + length + 1);
    memcpy(table->bytes.items + table->bytes.count, bytes, length);
    table->bytes.count += length;
    vec_push(&table->bytes, '\0');
    return id;
}

uint32_t intern_string(struct intern_table *table, const char *string)
{
    return intern_bytes(table, string, strlen(string));
}

const char *intern_text(const struct intern_table *table, uint32_t id)
{
    return table->bytes.items + table->starts.items[id];
}

size_t intern_length(const struct intern_table *table, uint32_t id)
{
    size_t end = id + 1 < table->starts.count ? table->starts.items[id + 1] : table->bytes.count;
    return end - table->starts.items[id] - 1;
}

void intern_read(const struct intern_table *table, uint32_t id, void *record)
{
    memcpy(record, intern_text(table, id), intern_length(table, id));
}

void intern_free(struct intern_table *table)
{
    vec_free(&table->bytes);
    vec_free(&table->starts);
    map_free(&table->ids);
}
