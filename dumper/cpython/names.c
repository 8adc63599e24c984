#include "dumper/cpython/names.h"

#include <ctype.h>

#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"

#define MAX_SOURCE_BYTES (4 * MIB)
#define MAX_CONSTANTS 65536

void names_init(struct names *names, struct budget *budget)
{
    intern_init(&names->known, budget);
}

void names_free(struct names *names)
{
    intern_free(&names->known);
    text_free(&names->scratch);
}

static bool is_word_character(uint32_t c)
{
    return c >= 0xaa || c == '_' || (c < 0x80 && isalnum((int)c));
}

/* Returns the object's text if it is a str that could be an identifier, or NULL. */
static const char *as_identifier(struct python *python, uint64_t object, size_t *length)
{
    struct str str;
    if (!str_read(python, object, &str) || str.length == 0 || str.length > SNAPSHOT_MAX_NAME ||
        str_character(&str, 0) - '0' < 10)
        return NULL;
    for (uint64_t i = 0; i < str.length; i++)
        if (!is_word_character(str.ascii ? str.characters[i] : str_character(&str, i)))
            return NULL;
    *length = str.length;
    if (str.ascii)
        return (const char *)str.characters;
    struct text *scratch = &python->names.scratch;
    text_truncate(scratch, 0);
    str_append(&str, str.length, scratch);
    *length = text_length(scratch);
    return text_string(scratch);
}

static void learn_str(struct python *python, uint64_t object)
{
    size_t length;
    const char *text = as_identifier(python, object, &length);
    if (text != NULL)
        intern_bytes(&python->names.known, text, length);
}

void names_learn(struct python *python, uint64_t object)
{
    learn_str(python, object);
    uint64_t count = tuple_length(python, object);
    for (uint64_t i = 0; i < MIN(count, MAX_CONSTANTS); i++)
        learn_str(python, tuple_item(python, object, i));
}

void names_learn_class(struct python *python, uint64_t dict)
{
    struct dict_entry entry;
    for (struct dict_cursor at = dict_open(python, dict); dict_next(&at, &entry);)
        learn_str(python, entry.key);
}

static bool read_source(struct python *python, uint64_t dict, struct text *source)
{
    struct str file;
    if (!str_read(python, dict_get(python, dict, "__file__"), &file))
        return false;
    AUTO_TEXT path = {0};
    str_append(&file, PAGE_BYTES, &path);
    if (!string_ends_with(text_string(&path), ".py"))
        return false;
    AUTO_FD fd = source_open_path(python->image->source, text_string(&path));
    return fd >= 0 && file_read_rest(fd, MAX_SOURCE_BYTES, source);
}

static bool has_word(const struct text *source, const char *word, size_t length)
{
    const char *start = text_string(source);
    const char *end = start + text_length(source);
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), word, length)) != NULL; at++)
        if ((at == start || !is_word_character((uint8_t)at[-1])) &&
            !is_word_character((uint8_t)at[length]))
            return true;
    return false;
}

/* Classes, functions and modules have their names in the snapshot anyway. */
static bool is_own_name(struct python *python, const struct dict_entry *entry, const char *text)
{
    const struct layout *layout = python->layout;
    const struct type *type = object_type(python, entry->value);
    uint64_t name = 0;
    if (type != NULL && type->family == FAMILY_TYPE)
        name = python_word(python, entry->value + layout->type_name);
    else if (type != NULL && type->family == FAMILY_BUILTIN_FUNCTION)
        name = python_word(python, python_word(python, entry->value + layout->builtin_definition));
    return string_equal(string_after_last(image_string(python->image, name, 512), '.'), text);
}

void names_learn_module(struct python *python, uint64_t dict)
{
    struct intern_table *known = &python->names.known;
    AUTO_TEXT source = {0};
    AUTO_TEXT word = {0};
    bool tried = false;
    struct dict_entry entry;
    uint32_t searches = 0;
    for (struct dict_cursor at = dict_open(python, dict); dict_next(&at, &entry);) {
        size_t length;
        const char *text = as_identifier(python, entry.key, &length);
        if (text == NULL || intern_find(known, text, length) != NONE)
            continue;
        text_truncate(&word, 0);
        text_append_bytes(&word, text, length);
        bool is_name = is_own_name(python, &entry, text_string(&word));
        if (!is_name && !tried) {
            tried = true;
            read_source(python, dict, &source);
        }
        if (is_name || (searches++ < 4096 && has_word(&source, text_string(&word), length)))
            intern_string(known, text_string(&word));
    }
}

uint32_t names_label(struct python *python, uint64_t object)
{
    struct names *names = &python->names;
    struct remembered *slot = &names->labels[object / 16 % COUNT_OF(names->labels)];
    if (slot->address != object) {
        size_t length;
        const char *text = as_identifier(python, object, &length);
        bool known = text != NULL && intern_find(&names->known, text, length) != NONE;
        *slot = (struct remembered){object, known ? str_store_name(python, object) : 0};
    }
    return slot->string;
}
