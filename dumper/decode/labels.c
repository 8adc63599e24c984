#include "dumper/decode/labels.h"

#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"

struct labels *labels_new(const struct names *names, struct intern_table *strings,
                          struct intern_table *details, uint32_t value_length)
{
    struct labels *labels = NEW_ARRAY(NULL, struct labels, 1);
    labels->python = names->python;
    labels->names = names;
    labels->strings = strings;
    labels->details = details;
    labels->value_length = value_length;
    labels_text(labels, "");
    labels_detail(labels, (struct detail){0});
    return labels;
}

void labels_free(struct labels *labels)
{
    if (labels != NULL)
        text_free(&labels->scratch);
    memory_free(labels);
}

uint32_t labels_text(struct labels *labels, const char *text)
{
    return intern_string(labels->strings, text);
}

uint32_t labels_literal(struct labels *labels, const char *literal)
{
    uint64_t key = (uintptr_t)literal;
    struct remembered *slot = &labels->literals[hash_mix(key) % COUNT_OF(labels->literals)];
    if (slot->address != key) {
        const char *name = literal + strspn(literal, "<*");
        *slot = (struct remembered){key, intern_bytes(labels->strings, name, strcspn(name, ">"))};
    }
    return slot->string;
}

uint32_t labels_str(struct labels *labels, uint64_t object)
{
    struct remembered *slot = &labels->strs[object / 16 % COUNT_OF(labels->strs)];
    if (slot->address == object)
        return slot->string;
    struct str str;
    if (!str_read(labels->python, object, &str))
        return 0;
    text_truncate(&labels->scratch, 0);
    str_append(&str, SNAPSHOT_MAX_NAME, &labels->scratch);
    *slot = (struct remembered){object, labels_text(labels, text_string(&labels->scratch))};
    return slot->string;
}

uint32_t labels_c_string(struct labels *labels, uint64_t address)
{
    struct remembered *slot = &labels->c_strings[hash_mix(address) % COUNT_OF(labels->c_strings)];
    if (slot->address != address) {
        const char *name = python_string(labels->python, address, PAGE_BYTES);
        text_truncate(&labels->scratch, 0);
        text_append_escaped(&labels->scratch, name, strnlen(name, SNAPSHOT_MAX_NAME));
        *slot = (struct remembered){address, labels_text(labels, text_string(&labels->scratch))};
    }
    return slot->string;
}

uint32_t labels_key(struct labels *labels, uint64_t object)
{
    struct remembered *slot = &labels->keys[object / 16 % COUNT_OF(labels->keys)];
    if (slot->address != object) {
        bool is_name = names_have(labels->names, object, &labels->scratch);
        *slot = (struct remembered){object, is_name ? labels_str(labels, object) : 0};
    }
    return slot->string;
}

/* The start of a name that is data, as long as values are kept. */
static uint32_t label_of_value(struct labels *labels, const char *name)
{
    size_t length = 0;
    for (uint32_t count = 0; name[length] != '\0'; length++)
        if ((name[length] & 0xc0) != 0x80 && count++ == labels->value_length)
            break;
    AUTO_TEXT start = {0};
    text_append_escaped(&start, name, length);
    return labels_text(labels, text_string(&start));
}

struct slot_label labels_slot(struct labels *labels, uint64_t address)
{
    size_t place = hash_mix(address) % COUNT_OF(labels->slots);
    if (labels->slots[place].address != address) {
        const char *name = python_string(labels->python, address, PAGE_BYTES);
        labels->slots[place].address = address;
        labels->slots[place].label =
            names_have_text(labels->names, name)
                ? (struct slot_label){LABEL_ATTRIBUTE, labels_c_string(labels, address)}
                : (struct slot_label){LABEL_DATA_ATTRIBUTE, label_of_value(labels, name)};
    }
    return labels->slots[place].label;
}

uint32_t labels_variable(struct labels *labels, uint64_t object)
{
    bool is_data = intern_count(&labels->names->generated) > 0 &&
                   names_withhold(labels->names, object, &labels->scratch);
    return is_data ? 0 : labels_str(labels, object);
}

uint32_t labels_detail(struct labels *labels, struct detail detail)
{
    return intern_bytes(labels->details, &detail, sizeof detail);
}

uint32_t labels_code(struct labels *labels, uint64_t code, uint32_t line)
{
    uint32_t name = labels_str(labels, code_name(labels->python, code));
    uint32_t file = labels_str(labels, code_file(labels->python, code));
    return labels_detail(labels, (struct detail){name, file, line});
}
