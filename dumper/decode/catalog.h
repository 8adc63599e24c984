/* What decoding one object needs to know of the others: the types, the program's names, and which
 * dicts and tuples play a part in another object. The first pass over the objects fills it. From
 * then on it is read-only, and any number of threads may decode with it. */
#ifndef DUMPER_DECODE_CATALOG_H
#define DUMPER_DECODE_CATALOG_H

#include "dumper/decode/names.h"

/* From one address to another. */
struct address_map {
    struct map index;
    vec_u64 values;
};

struct catalog {
    const struct python *python;
    const struct image *image;
    struct types types;
    struct names names;
    /* Dicts that are some object's __dict__, and tuples that are some function's closure. */
    struct address_set special;
    struct address_map closure_codes; /* the code that goes with a closure */
    struct address_map key_owners;    /* which object counts the keys that instances share */
    vec_u64 interned;                 /* the dicts of interned strs */
    uint64_t dict_of_instance;        /* any one that shows values inside an instance, or 0 */
};

/* `python` reads `image`, and both are borrowed. */
void catalog_init(struct catalog *catalog, const struct python *python, const struct image *image,
                  const struct runtime_state *state);
void catalog_free(struct catalog *catalog);

/* True for a dict of interned strs, whose references are not counted. */
bool catalog_is_interned(const struct catalog *catalog, uint64_t dict);

void address_map_set(struct address_map *map, uint64_t key, uint64_t value);
/* Returns 0 for a key that has no value. */
uint64_t address_map_get(const struct address_map *map, uint64_t key);

#endif
