/* The names of modules and classes, which outlive the code of their bodies. */
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/decode/names.h"
#include "schema/format.h"

#define MAX_SOURCE_BYTES (4 * MIB)
#define MAX_SEARCHES 8192
#define MAX_METHODS 32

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
        if ((at == start || !names_is_word_character((uint8_t)at[-1])) &&
            !names_is_word_character((uint8_t)at[length]))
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

static bool source_is_readable(const struct python *python, struct module_source *source)
{
    if (!source->tried && source->globals != 0)
        read_source(python, source->globals, &source->text);
    source->tried = true;
    return text_length(&source->text) > 0;
}

static bool source_has(const struct python *python, struct module_source *source,
                       const struct text *word)
{
    return source_is_readable(python, source) && source->searches++ < MAX_SEARCHES &&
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
        const char *text = names_identifier(python, entry.key, &names->scratch, &length);
        if (text == NULL || intern_find(known, text, length) != NONE)
            continue;
        text_truncate(&word, 0);
        text_append_bytes(&word, text, length);
        if (is_own_name(types, &entry, text_string(&word)) || source_has(python, source, &word))
            intern_string(known, text_string(&word));
    }
}

/* True for the __main__ of a notebook, a prompt, `python -c` or `python -`. `python -` calls its
 * file <stdin>, and the new REPL has left its own there in some releases. A script loses its
 * __file__ when it ends, but keeps its loader: then either its threads are at work, or -i has
 * started a prompt. */
static bool is_fileless_main(struct names *names, const struct types *types, uint64_t dict,
                             bool has_prompt)
{
    const struct python *python = names->python;
    if (!str_equals(python, dict_get(python, dict, "__name__"), "__main__"))
        return false;
    struct str file;
    if (str_read(python, dict_get(python, dict, "__file__"), &file)) {
        AUTO_TEXT path = {0};
        str_append(&file, PAGE_BYTES, &path);
        return string_starts_with(text_string(&path), "<") ||
               string_ends_with(text_string(&path), "/_pyrepl/__main__.py");
    }
    const struct type *loader = types_of(types, dict_get(python, dict, "__loader__"));
    return has_prompt || loader == NULL || !string_ends_with(loader->c_name, "FileLoader");
}

static bool has_prompt(const struct names *names)
{
    uint32_t sys = intern_find(&names->modules, "sys", strlen("sys"));
    vec_each (scope, &names->scopes)
        if (scope->is_module && scope->module == sys &&
            dict_get(names->python, scope->dict, "ps1") != 0)
            return true;
    return false;
}

/* A class statement sets __module__ before all else. make_dataclass leaves that to type(). */
static bool is_from_statement(const struct python *python, uint64_t dict)
{
    struct dict_cursor at = dict_open(python, dict);
    struct dict_entry first;
    return dict_next(&at, &first) && str_equals(python, first.key, "__module__");
}

/* Adds the fields of a namedtuple, a dataclass or the like to `fields`. Those of a dataclass are
 * not in its own dict unless they have defaults. */
static void learn_fields(struct names *names, const struct types *types, uint64_t dict,
                         struct module_source *source, struct intern_table *fields)
{
    const struct python *python = names->python;
    names_collect(names, dict_get(python, dict, "_fields"), fields);
    names_collect(names, dict_get(python, dict, "__match_args__"), fields);
    names_collect(names, dict_get(python, dict, "__slots__"), fields);
    uint64_t declared = dict_get(python, dict, "__dataclass_fields__");
    if (declared == 0 && dict_get(python, dict, "__attrs_attrs__") == 0)
        return;
    names_collect_keys(names, declared, fields);
    uint64_t annotations = dict_get(python, dict, "__annotations__");
    learn_from_source(names, types, declared != 0 ? declared : annotations, source);
    if (is_from_statement(python, dict) && !source_is_readable(python, source))
        names_collect_keys(names, annotations, &names->known);
}

static void add_all(struct intern_table *to, const struct intern_table *from)
{
    for (uint32_t id = 0; id < intern_count(from); id++)
        intern_bytes(to, intern_text(from, id), intern_length(from, id));
}

/* A method that has a field which the program's text lacks was written from data, such as a table's
 * columns. None of its names count, because some are made from the fields': _dflt_salary. */
static void learn_methods(struct names *names, const struct types *types,
                          const struct intern_table *fields)
{
    const struct python *python = names->python;
    vec_each (code, &names->methods) {
        CLEANUP(intern_free) struct intern_table own = {0};
        names_collect_code(names, *code, &own);
        /* A dataclass's methods are inside a function that has their defaults. */
        uint64_t constants = python_word(python, *code + python->layout->code_constants);
        for (uint64_t i = MIN(tuple_length(python, constants), MAX_METHODS); i-- > 0;) {
            const struct type *type = types_of(types, tuple_item(python, constants, i));
            if (type != NULL && type->family == FAMILY_CODE)
                names_collect_code(names, tuple_item(python, constants, i), &own);
        }
        bool has_data = false;
        for (uint32_t id = 0; id < intern_count(&own) && !has_data; id++)
            has_data =
                intern_find(fields, intern_text(&own, id), intern_length(&own, id)) != NONE &&
                !names_have_text(names, intern_text(&own, id));
        add_all(has_data ? &names->generated : &names->known, &own);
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
    bool prompted = has_prompt(names);
    CLEANUP(intern_free) struct intern_table fields = {0};
    vec_sort(&names->scopes, compare_scopes);
    vec_each (scope, &names->scopes) {
        if (scope->is_module || scope->module != module) {
            text_free(&source.text);
            source = (struct module_source){.globals = scope->is_module ? scope->dict : 0};
            module = scope->module;
        }
        if (!scope->is_module)
            learn_fields(names, types, scope->dict, &source, &fields);
        else if (is_fileless_main(names, types, scope->dict, prompted))
            names_collect_keys(names, scope->dict, &names->known);
        learn_from_source(names, types, scope->dict, &source);
    }
    text_free(&source.text);
    learn_methods(names, types, &fields);
}
