#include "dumper/decode/catalog.h"

#include "dumper/cpython/dicts.h"

void address_map_set(struct address_map *map, uint64_t key, uint64_t value)
{
    *map_entry(&map->index, key) = (uint32_t)map->values.count;
    vec_push(&map->values, value);
}

uint64_t address_map_get(const struct address_map *map, uint64_t key)
{
    uint32_t index = map_get(&map->index, key);
    return index != NONE ? map->values.items[index] : 0;
}

static void address_map_free(struct address_map *map)
{
    map_free(&map->index);
    vec_free(&map->values);
}

static void find_interned_in(struct catalog *catalog, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at += WORD) {
        uint64_t dict = python_word(catalog->python, at);
        if (dict_looks_interned(catalog->python, dict)) {
            vec_push(&catalog->interned, dict);
            return;
        }
    }
}

/* No symbol or stable offset leads to it. It is in the interpreter's state, or in older versions
 * in a static variable. */
static void find_interned(struct catalog *catalog, const struct runtime_state *state)
{
    const struct python *python = catalog->python;
    vec_each (interpreter, &state->interpreters)
        find_interned_in(catalog, interpreter->address,
                         interpreter->address + python->layout->interpreter_size + PAGE_BYTES);
    const struct binary *binary = python_binary(python);
    vec_each (range, &catalog->image->data)
        if (binary != NULL && catalog->interned.count == 0)
            find_interned_in(catalog, MAX(range->start, binary->start),
                             MIN(range->end, binary->end));
}

void catalog_init(struct catalog *catalog, const struct python *python, const struct image *image,
                  const struct runtime_state *state)
{
    const struct address_map empty = {.index.budget = image->budget,
                                      .values.budget = image->budget};
    *catalog = (struct catalog){python, image, .closure_codes = empty, .key_owners = empty};
    types_init(&catalog->types, python, state, image->budget);
    names_init(&catalog->names, python, image->budget);
    address_set_init(&catalog->special, image);
    find_interned(catalog, state);
}

void catalog_free(struct catalog *catalog)
{
    types_free(&catalog->types);
    names_free(&catalog->names);
    address_set_free(&catalog->special);
    address_map_free(&catalog->closure_codes);
    address_map_free(&catalog->key_owners);
    vec_free(&catalog->interned);
}

bool catalog_is_interned(const struct catalog *catalog, uint64_t dict)
{
    vec_each (interned, &catalog->interned)
        if (*interned == dict)
            return true;
    return false;
}
