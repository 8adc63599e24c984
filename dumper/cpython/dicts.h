/* Reading dicts: combined and split tables, and instances' bare values. */
#ifndef DUMPER_CPYTHON_DICTS_H
#define DUMPER_CPYTHON_DICTS_H

#include "dumper/cpython/python.h"

/* A PyDictKeysObject. One that makes no sense has no entries. */
struct dict_keys {
    uint64_t address;
    const uint8_t *entries; /* the first one's key; its value is the next word */
    uint64_t stride;
    uint64_t count;    /* entries used, deleted ones included */
    uint64_t capacity; /* entries that there is room for */
    uint64_t size;     /* in bytes */
    bool general;      /* not all keys are strs, so the collector looks at them */
};

struct dict_cursor {
    struct dict_keys keys;
    const uint8_t *values; /* of a split table, or NULL */
    uint64_t next;
};

struct dict_entry {
    uint64_t key;
    uint64_t value;
};

struct dict_keys dict_keys_read(const struct python *python, uint64_t address);

/* A cursor over a dict, which is empty if the object isn't one. */
struct dict_cursor dict_open(const struct python *python, uint64_t dict);
/* A cursor over keys, and the PyDictValues that go with them or 0. */
struct dict_cursor dict_open_table(const struct python *python, uint64_t keys, uint64_t values);

static inline bool dict_next(struct dict_cursor *cursor, struct dict_entry *entry)
{
    while (cursor->next < cursor->keys.count) {
        uint64_t i = cursor->next++;
        const uint8_t *key = cursor->keys.entries + i * cursor->keys.stride;
        entry->key = load_word(key);
        entry->value = load_word(cursor->values != NULL ? cursor->values + i * WORD : key + WORD);
        if (entry->value != 0)
            return true;
    }
    return false;
}

/* The value of a str key, or 0. Takes time in proportion to the dict. */
uint64_t dict_get(const struct python *python, uint64_t dict, const char *key);

/* True for a big dict that maps each interned str to itself, as the interpreter's own does. */
bool dict_looks_interned(const struct python *python, uint64_t dict);

/* The bytes that were allocated for a PyDictValues. */
uint64_t dict_values_size(const struct python *python, const struct dict_keys *keys,
                          uint64_t values);

#endif
