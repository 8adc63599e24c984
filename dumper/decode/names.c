#include "dumper/decode/names.h"

#include <ctype.h>

#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "schema/format.h"

#define MAX_SOURCE_BYTES (4 * MIB)
#define MAX_CONSTANTS 65536
#define MAX_SEARCHES 8192

void names_init(struct names *names, const struct python *python, struct budget *budget)
{
    *names = (struct names){.python = python};
    intern_init(&names->known, budget);
}

void names_free(struct names *names)
{
    intern_free(&names->known);
    intern_free(&names->modules);
    text_free(&names->scratch);
    vec_free(&names->scopes);
}

static bool is_word_character(uint32_t c)
{
    return c >= 0xaa || c == '_' || (c < 0x80 && isalnum((int)c));
}

/* Returns the object's text if it is a str that could be an identifier, or NULL. */
static const char *as_identifier(const struct python *python, uint64_t object, struct text *scratch,
                                 size_t *length)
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
    text_truncate(scratch, 0);
    str_append(&str, str.length, scratch);
    *length = text_length(scratch);
    return text_string(scratch);
}

void names_learn(struct names *names, uint64_t object)
{
    size_t length;
    const char *text = as_identifier(names->python, object, &names->scratch, &length);
    if (text != NULL)
        intern_bytes(&names->known, text, length);
}

void names_learn_items(struct names *names, uint64_t tuple)
{
    uint64_t count = tuple_length(names->python, tuple);
    for (uint64_t i = 0; i < MIN(count, MAX_CONSTANTS); i++)
        names_learn(names, tuple_item(names->python, tuple, i));
}

void names_learn_class(struct names *names, uint64_t dict)
{
    struct dict_entry entry;
    for (struct dict_cursor at = dict_open(names->python, dict); dict_next(&at, &entry);)
        names_learn(names, entry.key);
}

static bool read_source(const struct python *python, uint64_t dict, struct text *source)
{
    struct str file;
    if (!str_read(python, dict_get(python, dict, "__file__"), &file))
        return false;
    AUTO_TEXT path = {0};
    str_append(&file, PAGE_BYTES, &path);
    if (!string_ends_with(text_string(&path), ".py"))
        return false;
    AUTO_FD fd = file_open_within(python->space.source->root_fd, text_string(&path));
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
static bool is_own_name(const struct types *types, const struct dict_entry *entry, const char *text)
{
    const struct python *python = types->python;
    const struct layout *layout = python->layout;
    const struct type *type = types_of(types, entry->value);
    uint64_t name = 0;
    if (type != NULL && type->family == FAMILY_TYPE)
        name = python_word(python, entry->value + layout->type_name);
    else if (type != NULL && type->family == FAMILY_BUILTIN_FUNCTION)
        name = python_word(python, python_word(python, entry->value + layout->builtin_definition));
    return string_equal(string_after_last(python_string(python, name, 512), '.'), text);
}

struct module_source {
    uint64_t globals; /* 0 if there is no such module */
    bool tried;
    struct text text;
    uint32_t searches;
};

static bool source_has(const struct python *python, struct module_source *source,
                       const struct text *word)
{
    if (!source->tried && source->globals != 0)
        read_source(python, source->globals, &source->text);
    source->tried = true;
    return source->searches++ < MAX_SEARCHES &&
           has_word(&source->text, text_string(word), text_length(word));
}

static void learn_from_source(struct names *names, const struct types *types, uint64_t dict,
                              struct module_source *source)
{
    const struct python *python = names->python;
    struct intern_table *known = &names->known;
    AUTO_TEXT word = {0};
    struct dict_entry entry;
    for (struct dict_cursor at = dict_open(python, dict); dict_next(&at, &entry);) {
        size_t length;
        const char *text = as_identifier(python, entry.key, &names->scratch, &length);
        if (text == NULL || intern_find(known, text, length) != NONE)
            continue;
        text_truncate(&word, 0);
        text_append_bytes(&word, text, length);
        if (is_own_name(types, &entry, text_string(&word)) || source_has(python, source, &word))
            intern_string(known, text_string(&word));
    }
}

void names_add_scope(struct names *names, uint64_t dict, bool is_module)
{
    const struct python *python = names->python;
    struct str name;
    text_truncate(&names->scratch, 0);
    if (str_read(python, dict_get(python, dict, is_module ? "__name__" : "__module__"), &name))
        str_append(&name, SNAPSHOT_MAX_NAME, &names->scratch);
    uint32_t module = intern_string(&names->modules, text_string(&names->scratch));
    vec_push(&names->scopes, (struct scope){dict, module, is_module});
}

static int compare_scopes(const void *left, const void *right)
{
    const struct scope *a = left;
    const struct scope *b = right;
    return a->module != b->module ? COMPARE(a->module, b->module)
                                  : COMPARE(b->is_module, a->is_module);
}

void names_learn_scopes(struct names *names, const struct types *types)
{
    struct module_source source = {0};
    uint32_t module = NONE;
    vec_sort(&names->scopes, compare_scopes);
    vec_each (scope, &names->scopes) {
        if (scope->is_module || scope->module != module) {
            text_free(&source.text);
            source = (struct module_source){.globals = scope->is_module ? scope->dict : 0};
            module = scope->module;
        }
        learn_from_source(names, types, scope->dict, &source);
    }
    text_free(&source.text);
}

/* The identifiers that are compiled into Python are names too. Its strs of one character are not.
 */
bool names_have(const struct names *names, uint64_t object, struct text *scratch)
{
    const struct python *python = names->python;
    size_t length;
    const char *text = as_identifier(python, object, scratch, &length);
    return text != NULL && (intern_find(&names->known, text, length) != NONE ||
                            (python_word(python, object + python->layout->str_length) > 1 &&
                             object_is_static(python, object)));
}
