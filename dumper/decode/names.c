#include "dumper/decode/names.h"

#include <ctype.h>

#include "dumper/cpython/code.h"
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "schema/format.h"

#define MAX_CONSTANTS 65536

void names_init(struct names *names, const struct python *python, struct budget *budget)
{
    *names = (struct names){.python = python};
    intern_init(&names->known, budget);
    intern_init(&names->generated, budget);
    /* The interpreter gives these to modules, and no code need have them. */
    static const char *const given[] = {"__warningregistry__", "__annotations__", "last_value",
                                        "last_traceback", "last_exc"};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        intern_string(&names->known, given[i]);
    names->methods.budget = names->scopes.budget = budget;
}

void names_free(struct names *names)
{
    intern_free(&names->known);
    intern_free(&names->generated);
    intern_free(&names->modules);
    vec_free(&names->methods);
    text_free(&names->scratch);
    vec_free(&names->scopes);
}

bool names_is_word_character(uint32_t c)
{
    return c >= 0xaa || c == '_' || (c < 0x80 && isalnum((int)c));
}

const char *names_identifier(const struct python *python, uint64_t object, struct text *scratch,
                             size_t *length)
{
    struct str str;
    if (!str_read(python, object, &str) || str.length == 0 || str.length > SNAPSHOT_MAX_NAME ||
        str_character(&str, 0) - '0' < 10)
        return NULL;
    for (uint64_t i = 0; i < str.length; i++)
        if (!names_is_word_character(str.ascii ? str.characters[i] : str_character(&str, i)))
            return NULL;
    *length = str.length;
    if (str.ascii)
        return (const char *)str.characters;
    text_truncate(scratch, 0);
    str_append(&str, str.length, scratch);
    *length = text_length(scratch);
    return text_string(scratch);
}

static void add_identifier(struct names *names, uint64_t object, struct intern_table *table)
{
    size_t length;
    const char *text = names_identifier(names->python, object, &names->scratch, &length);
    if (text != NULL)
        intern_bytes(table, text, length);
}

void names_collect(struct names *names, uint64_t object, struct intern_table *table)
{
    uint64_t count = tuple_length(names->python, object);
    if (count == 0)
        add_identifier(names, object, table);
    for (uint64_t i = 0; i < MIN(count, MAX_CONSTANTS); i++)
        add_identifier(names, tuple_item(names->python, object, i), table);
}

void names_collect_keys(struct names *names, uint64_t dict, struct intern_table *table)
{
    struct dict_entry entry;
    for (struct dict_cursor at = dict_open(names->python, dict); dict_next(&at, &entry);)
        add_identifier(names, entry.key, table);
}

void names_collect_code(struct names *names, uint64_t code, struct intern_table *table)
{
    const struct python *python = names->python;
    struct variables variables = code_variables(python, code);
    for (size_t i = 0; i < COUNT_OF(variables.tuples); i++)
        names_collect(names, variables.tuples[i], table);
    names_collect(names, python_word(python, code + python->layout->code_names), table);
    names_collect(names, code_name(python, code), table);
    uint64_t constants = python_word(python, code + python->layout->code_constants);
    for (uint64_t i = tuple_length(python, constants); i-- > 0;)
        names_collect(names, tuple_item(python, constants, i), table);
}

/* namedtuple, dataclasses and attrs write special methods as text, and compile that. The __new__ of
 * a namedtuple is a lambda. */
static bool may_be_generated(struct names *names, uint64_t code)
{
    const struct python *python = names->python;
    struct str file;
    if (!str_read(python, code_file(python, code), &file) || file.length == 0 ||
        str_character(&file, 0) != '<')
        return false;
    text_truncate(&names->scratch, 0);
    str_append(&file, SNAPSHOT_MAX_NAME, &names->scratch);
    const char *text = text_string(&names->scratch);
    if (!string_equal(text, "<string>") && strstr(text, "generated") == NULL)
        return false;
    size_t length;
    const char *name = names_identifier(python, code_name(python, code), &names->scratch, &length);
    return name != NULL ? length > 2 && name[0] == '_' && name[1] == '_'
                        : str_equals(python, code_name(python, code), "<lambda>");
}

void names_learn_code(struct names *names, uint64_t code)
{
    if (may_be_generated(names, code))
        vec_push(&names->methods, code);
    else
        names_collect_code(names, code, &names->known);
}

void names_learn_class(struct names *names, uint64_t dict)
{
    names_collect_keys(names, dict, &names->known);
}

bool names_withhold(const struct names *names, uint64_t variable, struct text *scratch)
{
    size_t length;
    const char *text = names_identifier(names->python, variable, scratch, &length);
    return text != NULL && intern_find(&names->generated, text, length) != NONE &&
           !names_have(names, variable, scratch);
}

bool names_have_text(const struct names *names, const char *text)
{
    return intern_find(&names->known, text, strlen(text)) != NONE;
}

/* The identifiers that are compiled into Python are names too. Its strs of one character are not.
 */
bool names_have(const struct names *names, uint64_t object, struct text *scratch)
{
    const struct python *python = names->python;
    size_t length;
    const char *text = names_identifier(python, object, scratch, &length);
    return text != NULL && (intern_find(&names->known, text, length) != NONE ||
                            (python_word(python, object + python->layout->str_length) > 1 &&
                             object_is_static(python, object)));
}
