#include "dumper/cpython/contents.h"

#include <xxhash.h>

#include "dumper/cpython/build.h"
#include "dumper/cpython/scalars.h"

/* Long contents are hashed by their ends, and compared whole if those are equal. */
#define HASHED_END (4 * KIB)
#define MAX_COLLISIONS 4

struct contents {
    const uint8_t *bytes; /* NULL if the object has none */
    uint64_t length;
    uint32_t width; /* of a str's characters; 0 for bytes */
};

static struct contents contents_of(const struct python *python, uint32_t id)
{
    const struct heap *heap = python->heap;
    const struct layout *layout = python->layout;
    enum family family = build_type_of(python, id)->family;
    uint64_t object = heap->address[id];
    struct str str;
    if (family == FAMILY_STR && str_parse(python, object, &str))
        return (struct contents){str.characters, str.length * str.width, str.width};
    if (family != FAMILY_BYTES && family != FAMILY_BYTEARRAY)
        return (struct contents){0};
    uint64_t start = family == FAMILY_BYTES ? object + layout->bytes_data
                                            : python_word(python, object + layout->bytearray_start);
    return (struct contents){image_bytes(python->image, start, heap->length[id]), heap->length[id],
                             0};
}

static bool read_number(struct python *python, uint32_t id, struct value *value)
{
    uint64_t object = python->heap->address[id];
    uint64_t magnitude;
    bool negative;
    if (build_type_of(python, id)->family == FAMILY_FLOAT) {
        uint64_t bits = python_word(python, object + python->layout->float_value);
        value->kind = VALUE_REAL;
        memcpy(&value->real, &bits, sizeof bits);
        return true;
    }
    if (!int_read(python, object, &magnitude, &negative) || magnitude > INT64_MAX)
        return false;
    *value = (struct value){VALUE_INTEGER, .integer = (int64_t)(negative ? -magnitude : magnitude)};
    return true;
}

void contents_store_values(struct python *python)
{
    struct heap *heap = python->heap;
    AUTO_TEXT text = {0};
    for (uint32_t id = 0; id < heap->count; id++) {
        struct contents contents = contents_of(python, id);
        struct value value = {.kind = VALUE_TEXT};
        struct str str;
        text_truncate(&text, 0);
        if (contents.width != 0 && str_parse(python, heap->address[id], &str))
            str_append(&str, python->value_length, &text);
        else if (contents.bytes != NULL)
            text_append_escaped(&text, contents.bytes, MIN(contents.length, python->value_length));
        else if (!read_number(python, id, &value))
            continue;
        if (value.kind == VALUE_TEXT)
            value.text = heap_string(heap, text_string(&text));
        vec_push(&heap->values, (struct heap_value){id, value});
    }
}

static uint64_t hash_ends(const struct contents *contents)
{
    uint64_t seed = contents->length * 8 + contents->width;
    if (contents->length <= 2 * HASHED_END)
        return XXH3_64bits_withSeed(contents->bytes, contents->length, seed);
    seed = XXH3_64bits_withSeed(contents->bytes, HASHED_END, seed);
    return XXH3_64bits_withSeed(contents->bytes + contents->length - HASHED_END, HASHED_END, seed);
}

/* Tries the hash of the ends first, and that of the whole if different contents share it. */
static bool is_copy(const struct python *python, struct map *first, uint32_t id)
{
    struct contents contents = contents_of(python, id);
    if (contents.bytes == NULL)
        return false;
    uint64_t key = hash_ends(&contents);
    for (int i = 0; i < MAX_COLLISIONS; i++) {
        uint32_t *original = map_entry(first, key);
        if (*original == NONE) {
            *original = id;
            return false;
        }
        struct contents other = contents_of(python, *original);
        if (other.bytes != NULL && other.length == contents.length &&
            other.width == contents.width &&
            memcmp(other.bytes, contents.bytes, contents.length) == 0)
            return true;
        key = XXH3_64bits_withSeed(contents.bytes, contents.length, key);
    }
    return false;
}

void contents_find_duplicates(const struct python *python)
{
    struct heap *heap = python->heap;
    AUTO_MAP first = {.budget = heap->budget};
    for (uint32_t id = 0; id < heap->count; id++) {
        const struct type *type = build_type_of(python, id);
        if (type->is_leaf && (type->family == FAMILY_STR || type->family == FAMILY_BYTES) &&
            is_copy(python, &first, id))
            heap->spare[id] = (uint32_t)MIN(heap->size[id], UINT32_MAX);
    }
}
