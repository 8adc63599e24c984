#include "dumper/discover/contents.h"

#include <xxhash.h>

#include "dumper/cpython/scalars.h"
#include "dumper/image/bulk.h"

/* Long contents are hashed by their ends, and compared whole if those are equal. */
#define HASHED_END (4 * KIB)
/* Longer ones than this may be bulk data, and are compared by a hash that is made piece by piece.
 */
#define PIECE_BYTES (256 * KIB)
#define MAX_COLLISIONS 4
#define PARTS 16

struct contents {
    const uint8_t *bytes; /* NULL if the object has none */
    uint64_t length;
    uint32_t width; /* of a str's characters; 0 for bytes */
    uint64_t address;
};

static struct contents contents_of(const struct python *python, uint64_t object,
                                   enum type_family family)
{
    const struct layout *layout = python->layout;
    struct str str;
    if (family == FAMILY_STR && str_parse(python, object, &str))
        return (struct contents){str.characters, str.length * str.width, str.width, str.address};
    if (family != FAMILY_BYTES && family != FAMILY_BYTEARRAY)
        return (struct contents){0};
    uint64_t start = family == FAMILY_BYTES ? object + layout->bytes_data
                                            : python_word(python, object + layout->bytearray_start);
    uint64_t length = object_length(python, object);
    return (struct contents){python_bytes(python, start, length), length, 0, start};
}

static bool read_number(const struct python *python, uint64_t object, enum type_family family,
                        struct value *value)
{
    uint64_t magnitude;
    bool negative;
    if (family == FAMILY_FLOAT) {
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

void contents_store_values(const struct inventory *inventory, uint32_t limit, struct heap *heap)
{
    const struct python *python = inventory->python;
    AUTO_TEXT text = {0};
    for (uint32_t id = 0; id < heap->count; id++) {
        enum type_family family = inventory_type(inventory, heap, id)->family;
        struct contents contents = contents_of(python, heap->address[id], family);
        struct value value = {.kind = VALUE_TEXT};
        struct str str;
        text_truncate(&text, 0);
        if (contents.width != 0 && str_parse(python, heap->address[id], &str))
            str_append(&str, limit, &text);
        else if (contents.bytes != NULL)
            text_append_escaped(&text, contents.bytes, MIN(contents.length, limit));
        else if (!read_number(python, heap->address[id], family, &value))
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

/* Only plain strs and bytes count: an instance of a subclass can't stand in for another. */
struct duplicates {
    const struct python *python;
    uint64_t str_type;
    uint64_t bytes_type;
    uint64_t uncompared;
};

static struct contents text_at(const struct duplicates *duplicates, uint64_t object)
{
    const struct python *python = duplicates->python;
    uint64_t type = python_word(python, object + python->layout->object_type);
    return contents_of(python, object,
                       type == duplicates->str_type     ? FAMILY_STR
                       : type == duplicates->bytes_type ? FAMILY_BYTES
                                                        : FAMILY_OTHER);
}

struct candidate {
    uint64_t hash;
    uint64_t object;
};

typedef VEC(struct candidate) vec_candidate;

/* Contents that the process has freed since the pause are like no others. */
static uint64_t hash_pieces(struct duplicates *duplicates, const struct contents *contents)
{
    const struct image *image = duplicates->python->space.image;
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, PIECE_BYTES);
    uint64_t hash = contents->length * 8 + contents->width;
    for (uint64_t at = 0; at < contents->length; at += PIECE_BYTES) {
        size_t length = MIN(contents->length - at, PIECE_BYTES);
        const uint8_t *piece = bulk_glimpse(image, contents->address + at, length, buffer);
        if (piece == NULL) {
            duplicates->uncompared += contents->length;
            return hash_mix(contents->address);
        }
        hash = XXH3_64bits_withSeed(piece, length, hash);
    }
    return hash;
}

/* Only those whose ends are like another's are read, and each of them once. */
static bool is_long_copy(struct duplicates *duplicates, struct map *first,
                         const vec_candidate *candidates, uint32_t index)
{
    const uint32_t all_are_hashed = NONE - 1;
    uint32_t *entry = map_entry(first, candidates->items[index].hash);
    uint32_t earlier = *entry;
    *entry = earlier == NONE ? index : all_are_hashed;
    if (earlier == NONE)
        return false;
    if (earlier != all_are_hashed) {
        struct contents other = text_at(duplicates, candidates->items[earlier].object);
        *map_entry(first, hash_pieces(duplicates, &other)) = earlier;
    }
    struct contents contents = text_at(duplicates, candidates->items[index].object);
    entry = map_entry(first, hash_pieces(duplicates, &contents));
    bool is_known = *entry != NONE;
    *entry = index;
    return is_known;
}

/* Tries the hash of the ends first, and that of the whole if different contents share it. */
static bool is_copy(struct duplicates *duplicates, struct map *first,
                    const vec_candidate *candidates, uint32_t index)
{
    uint64_t key = candidates->items[index].hash;
    for (int i = 0; i < MAX_COLLISIONS; i++) {
        uint32_t *original = map_entry(first, key);
        if (*original == NONE) {
            *original = index;
            return false;
        }
        struct contents contents = text_at(duplicates, candidates->items[index].object);
        struct contents other = text_at(duplicates, candidates->items[*original].object);
        if (other.bytes != NULL && contents.bytes != NULL && other.length == contents.length &&
            other.width == contents.width &&
            memcmp(other.bytes, contents.bytes, contents.length) == 0)
            return true;
        key = XXH3_64bits_withSeed(contents.bytes, contents.length, key);
    }
    return false;
}

static struct duplicates find_types(const struct types *types)
{
    struct duplicates duplicates = {.python = types->python};
    vec_each (type, &types->all) {
        if ((*type)->is_leaf && (*type)->family == FAMILY_STR)
            duplicates.str_type = (*type)->address;
        if ((*type)->is_leaf && (*type)->family == FAMILY_BYTES)
            duplicates.bytes_type = (*type)->address;
    }
    return duplicates;
}

/* The candidates are dealt out by their hashes, so that each part's map fits the processor's
 * cache. */
uint64_t contents_find_copies(const struct inventory *inventory, vec_u32 *copies)
{
    struct duplicates duplicates = find_types(inventory->types);
    vec_candidate parts[PARTS + 1]; /* the last has the long ones */
    for (size_t part = 0; part <= PARTS; part++)
        parts[part] = (vec_candidate){.budget = inventory->image->budget};
    struct address_cursor cursor = {.set = &inventory->objects};
    for (uint64_t object; address_cursor_next(&cursor, &object);) {
        struct contents contents = text_at(&duplicates, object);
        uint64_t hash = contents.bytes != NULL ? hash_ends(&contents) : 0;
        if (contents.bytes != NULL)
            vec_push(&parts[contents.length > PIECE_BYTES ? PARTS : hash % PARTS],
                     (struct candidate){hash, object});
    }
    AUTO_MAP first = {.budget = inventory->image->budget};
    for (size_t part = 0; part <= PARTS; part++) {
        map_clear(&first);
        for (uint32_t i = 0; i < parts[part].count; i++)
            if ((part == PARTS ? is_long_copy : is_copy)(&duplicates, &first, &parts[part], i))
                vec_push(copies, inventory_id(inventory, parts[part].items[i].object));
        vec_free(&parts[part]);
    }
    return duplicates.uncompared;
}
