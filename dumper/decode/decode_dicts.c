/* dict, and the attributes of instances. */
#include <inttypes.h>

#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

/* Keys with room for no more than this are as small as keys get. */
#define SMALLEST_CAPACITY 5

/* With --values, a key that is no name is shown all the same, if it is a str or an int. */
static void refer_by_value(struct decoding *decoding, const struct dict_entry *entry,
                           enum edge_kind kind, enum label_form form)
{
    const struct python *python = decoding->python;
    AUTO_TEXT text = {0};
    struct str str;
    uint64_t magnitude;
    bool negative;
    if (str_read(python, entry->key, &str)) {
        str_append(&str, decoding->labels->value_length, &text);
    } else if (int_read(python, entry->key, &magnitude, &negative)) {
        text_printf(&text, "%s%" PRIu64, negative ? "-" : "", magnitude);
        form = LABEL_NUMBER_KEY;
    }
    refer(decoding, entry->value, kind, form, labels_text(decoding->labels, text_string(&text)));
}

static inline void refer_entry(struct decoding *decoding, const struct dict_entry *entry,
                               enum edge_kind kind, bool is_attribute)
{
    uint32_t name = decoding->labels != NULL ? labels_key(decoding->labels, entry->key) : 0;
    enum label_form data_form = is_attribute ? LABEL_DATA_ATTRIBUTE : LABEL_DATA_KEY;
    if (name != 0)
        refer(decoding, entry->value, kind, is_attribute ? LABEL_ATTRIBUTE : LABEL_KEY, name);
    else if (decoding->labels != NULL && decoding->labels->value_length > 0)
        refer_by_value(decoding, entry, kind, data_form);
    else
        refer(decoding, entry->value, kind, data_form, 0);
}

void decode_shared_keys(struct decoding *decoding, uint64_t address)
{
    struct dict_keys keys = dict_keys_read(decoding->python, address);
    decode_block(decoding, address, keys.size);
    for (uint64_t i = 0; i < keys.count; i++)
        refer_named(decoding, load_word(keys.entries + i * keys.stride), EDGE_HIDDEN, "*key");
}

/* True for values that are part of an instance. */
static bool is_embedded(const struct python *python, uint64_t values)
{
    return values != 0 &&
           (uint8_t)python_field(python, values, python->layout->values_embedded) != 0;
}

/* Shared keys are counted once: for their class or, if that has let go of them, for one dict. */
static void decode_split(struct decoding *decoding, const struct dict_keys *keys, uint64_t values)
{
    const struct python *python = decoding->python;
    uint64_t owner = address_map_get(&decoding->catalog->key_owners, keys->address);
    if (owner == 0 && decoding->learning != NULL) {
        owner = decoding->object;
        address_map_set(&decoding->learning->key_owners, keys->address, owner);
    }
    if (owner == decoding->object)
        decode_shared_keys(decoding, keys->address);
    if (!is_embedded(python, values))
        decode_block(decoding, values, dict_values_size(python, keys, values));
}

static void measure_combined(struct decoding *decoding, const struct dict_keys *keys)
{
    /* Empty dicts share one static table, whose count is not 1. */
    if (python_word(decoding->python, keys->address) != 1)
        return;
    decode_block(decoding, keys->address, keys->size);
    /* Growing leaves up to three times the room that is needed, and a copy up to twice. */
    if (keys->capacity > 4 * MAX(decoding->length, SMALLEST_CAPACITY))
        decoding->spare = keys->size - keys->size / keys->capacity * 2 * decoding->length;
}

struct dict_keys decode_dict_table(struct decoding *decoding, uint64_t keys, uint64_t values)
{
    const struct python *python = decoding->python;
    struct dict_cursor cursor = dict_open_table(python, keys, values);
    bool is_namespace =
        decoding->labels != NULL && address_set_has(&decoding->catalog->special, decoding->object);
    bool is_weak = catalog_is_interned(decoding->catalog, decoding->object);
    enum edge_kind key_kind = is_weak ? EDGE_WEAK : cursor.keys.general ? EDGE_STRONG : EDGE_HIDDEN;
    bool is_borrowed = decoding->layout->instance_owns_values && is_embedded(python, values);
    uint32_t key_label = decode_literal(decoding, "key");
    struct dict_entry entry;
    for (decoding->length = 0; dict_next(&cursor, &entry); decoding->length++) {
        if (is_weak)
            refer(decoding, entry.value, EDGE_WEAK, LABEL_DATA_KEY, 0);
        else
            refer_entry(decoding, &entry, is_borrowed ? EDGE_WEAK : EDGE_STRONG, is_namespace);
        if (values == 0)
            refer(decoding, entry.key, key_kind, LABEL_EACH, key_label);
    }
    return cursor.keys;
}

void decode_dict(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    uint64_t values = decode_field(decoding, layout->dict_values);
    struct dict_keys keys =
        decode_dict_table(decoding, decode_field(decoding, layout->dict_keys), values);
    if (values != 0) {
        decode_split(decoding, &keys, values);
        if (decoding->learning != NULL && decoding->length > 0 &&
            is_embedded(decoding->python, values))
            decoding->learning->dict_of_instance = decoding->object;
    } else {
        measure_combined(decoding, &keys);
        decode_expect_length(decoding, decode_field(decoding, layout->dict_used));
    }
}

static void decode_values(struct decoding *decoding, uint64_t values, bool valid)
{
    struct dict_cursor cursor =
        dict_open_table(decoding->python, decoding->type->shared_keys, values);
    decoding->overhead += dict_values_size(decoding->python, &cursor.keys, values);
    struct dict_entry entry;
    while (valid && dict_next(&cursor, &entry))
        refer_entry(decoding, &entry, EDGE_STRONG, true);
}

static void decode_managed(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    uint64_t dict = decode_field(decoding, layout->managed_dict);
    uint64_t values = decode_field(decoding, layout->managed_values);
    enum edge_kind dict_kind = EDGE_STRONG;
    if (layout->managed_values == layout->managed_dict) {
        /* One word for both: values are marked by being one less than their address. */
        values = dict % 2 == 1 ? dict + 1 : 0;
        dict = values != 0 ? 0 : dict;
    }
    if (decoding->type->flags & layout->flag_inline_values) {
        /* Once there is a dict, it shows the same values. Only one of the two counts them. */
        values = decoding->object + decoding->type->basic_size;
        bool valid = python_u8(decoding->python, values + layout->values_valid) != 0;
        decode_values(decoding, values, valid && (dict == 0 || layout->instance_owns_values));
        if (valid && layout->instance_owns_values)
            dict_kind = EDGE_HIDDEN;
    } else if (values != 0) {
        if (decoding->learning != NULL)
            address_set_add(decoding->owned, values);
        decode_values(decoding, values, true);
    }
    refer_namespace(decoding, dict, dict_kind);
}

void decode_attributes(struct decoding *decoding)
{
    const struct type *type = decoding->type;
    int64_t offset = type->dict_offset;
    if (type->flags & decoding->layout->flag_managed_dict) {
        decode_managed(decoding);
        return;
    }
    if (offset < 0) {
        /* From the end of an object that has items. An int's count is signed. */
        uint64_t count = object_length(decoding->python, decoding->object);
        count = (int64_t)count < 0 ? -count : count;
        offset = (int64_t)(ROUND_UP(type->basic_size + count * type->item_size, WORD) + offset);
    }
    if (offset > 0)
        refer_namespace(decoding, decode_field(decoding, offset), EDGE_STRONG);
}
