#include "dumper/mentions/program.h"

#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/mentions/uses.h"

/* Django and pandas together have a twentieth of this. It bounds the time that a process costs
 * which compiles code without end, or whose code objects are corrupt. */
#define MAX_BYTECODE (128 * MIB)
#define MAX_VARIABLES 256
/* The ids of names that the heap lacks start here, above any that it has. */
#define FIRST_OWN_NAME (1U << 28)

struct reader {
    struct program *program;
    const struct inventory *inventory;
    const struct python *python;
    const struct heap *heap;
    struct codes codes;
    struct map names;   /* by a str's address */
    struct map modules; /* by name */
    struct map free_variables;
    struct text scratch;
};

/* The names of variables are interned, so equal ones have one address. */
static uint32_t variable_of(void *context, uint64_t object)
{
    struct reader *reader = context;
    uint32_t *name = map_entry(&reader->names, object);
    if (*name == NONE) {
        struct str str;
        text_truncate(&reader->scratch, 0);
        if (str_read(reader->python, object, &str))
            str_append(&str, SNAPSHOT_MAX_NAME, &reader->scratch);
        *name = lookup_name(&reader->program->lookup, text_string(&reader->scratch));
        *name = *name != 0 ? *name : FIRST_OWN_NAME + (uint32_t)reader->names.count;
    }
    return *name;
}

static uint32_t name_of(void *context, uint64_t object)
{
    uint32_t name = variable_of(context, object);
    return name < FIRST_OWN_NAME ? name : 0;
}

static const char *text_of(void *context, uint32_t name)
{
    return heap_text(((const struct reader *)context)->heap, name);
}

static uint32_t module_named(const struct reader *reader, const struct text *name)
{
    uint32_t id = lookup_name(&reader->program->lookup, text_string(name));
    return id != 0 ? map_get(&reader->modules, id) : NONE;
}

/* The dots of a relative import are not in its name. So a name that is no module's is tried in each
 * package around the code, from the nearest on. */
static uint32_t module_of(void *context, const struct use_subject *subject, uint64_t object,
                          bool has_from)
{
    const struct reader *reader = context;
    AUTO_TEXT name = {0};
    struct str str;
    if (str_read(reader->python, object, &str))
        str_append(&str, SNAPSHOT_MAX_NAME, &name);
    if (!has_from)
        text_truncate(&name, strcspn(text_string(&name), "."));
    uint32_t module = module_named(reader, &name);
    if (module != NONE || !has_from)
        return module;

    struct lookup *lookup = &reader->program->lookup;
    uint32_t own = lookup_reference(lookup, subject->globals, LABEL_ATTRIBUTE,
                                    lookup_name(lookup, "__package__"));
    AUTO_TEXT package = {0};
    if (own != NONE && str_read(reader->python, reader->heap->address[own], &str))
        str_append(&str, SNAPSHOT_MAX_NAME, &package);
    while (module == NONE && text_length(&package) > 0) {
        const char *dot = strrchr(text_string(&package), '.');
        size_t outer = dot != NULL ? (size_t)(dot - text_string(&package)) : 0;
        text_printf(&package, "%s%s", text_length(&name) > 0 ? "." : "", text_string(&name));
        module = module_named(reader, &package);
        text_truncate(&package, outer);
    }
    return module;
}

/* Classes that are made at run time, as one is for each mock, share a name and so a sample. */
static void find_modules_and_samples(struct reader *reader)
{
    const struct heap *heap = reader->heap;
    AUTO_FREE bool *is_sampled = NEW_ARRAY(heap->budget, bool, intern_count(&heap->strings));
    for (uint32_t object = 0; object < heap->count; object++) {
        if (program_family(reader->program, object) == FAMILY_MODULE)
            *map_entry(&reader->modules, heap_detail(heap, heap->detail[object]).name) = object;
        uint32_t name = heap->types.items[heap->type[object]].name;
        if (!is_sampled[name])
            vec_push(&reader->program->samples, object);
        is_sampled[name] = true;
    }
}

/* None, a number or a text tells nothing of what callers pass instead. */
static void add_default(struct reader *reader, uint32_t code, uint64_t variable, uint64_t value)
{
    uint32_t object = inventory_id(reader->inventory, value);
    uint32_t name = variable_of(reader, variable);
    if (object == NONE || object_is_static(reader->python, value) ||
        inventory_type(reader->inventory, reader->heap, object)->is_leaf ||
        program_family(reader->program, object) == FAMILY_STR)
        return;
    uint32_t id = expressions_add(&reader->program->expressions, EXPRESSION_VARIABLE, code, name);
    vec_push(&reader->program->defaults, (struct binding){id, object});
}

static void add_defaults(struct reader *reader, const struct code_facts *facts,
                         const struct variables *variables, uint32_t arguments)
{
    const struct python *python = reader->python;
    uint64_t function = reader->heap->address[facts->function];
    uint64_t tuple = python_word(python, function + python->layout->function_defaults);
    uint64_t count = tuple_length(python, tuple);
    for (uint64_t i = 1; i <= MIN(MIN(count, arguments), MAX_VARIABLES); i++)
        add_default(reader, facts->code, variables_name(python, variables, arguments - i),
                    tuple_item(python, tuple, count - i));
    struct dict_cursor at =
        dict_open(python, python_word(python, function + python->layout->function_kwdefaults));
    for (struct dict_entry entry; at.next < MAX_VARIABLES && dict_next(&at, &entry);)
        add_default(reader, facts->code, entry.key, entry.value);
}

/* A method's first parameter is known by its name, which also tells a static method. */
static void add_parameters(struct reader *reader, const struct code_facts *facts)
{
    const struct python *python = reader->python;
    struct expressions *table = &reader->program->expressions;
    uint64_t code = reader->heap->address[facts->code];
    struct variables variables = code_variables(python, code);
    uint32_t arguments = python_u32(python, code + python->layout->code_argument_count);
    if (facts->function != NONE)
        add_defaults(reader, facts, &variables, arguments);
    uint64_t first = facts->class != NONE ? variables_name(python, &variables, 0) : 0;
    bool is_self = str_equals(python, first, "self");
    if (is_self || str_equals(python, first, "cls"))
        expressions_equate(
            table, facts->code, variable_of(reader, first),
            expressions_add(table, is_self ? EXPRESSION_SELF : EXPRESSION_CLS, facts->class, 0));
}

static uint64_t variable_key(uint32_t code, uint32_t name)
{
    return (uint64_t)code << 32 | name;
}

/* The expression of a free variable is that of the function which it belongs to. */
static void link_free_variables(struct reader *reader)
{
    const struct python *python = reader->python;
    struct expressions *table = &reader->program->expressions;
    const struct code_facts *list = reader->codes.list.items;
    AUTO_VEC vec_u64 found = {.budget = reader->heap->budget};
    for (uint32_t index = 0; index < reader->codes.list.count; index++) {
        uint64_t code = reader->heap->address[list[index].code];
        struct variables variables = code_variables(python, code);
        size_t before = found.count;
        for (uint64_t slot = variables.count; slot-- > 0 && found.count - before < MAX_VARIABLES &&
                                              variables_is_free(python, code, &variables, slot);) {
            uint32_t name = variable_of(reader, variables_name(python, &variables, slot));
            vec_push(&found, variable_key(index, name));
            *map_entry(&reader->free_variables, *vec_last(&found)) = index;
        }
        if (found.count > before && list[index].function != NONE)
            vec_push(&reader->program->samples, list[index].function);
    }
    vec_each (key, &found) {
        uint32_t name = (uint32_t)*key;
        uint32_t home = (uint32_t)(*key >> 32);
        for (int i = 0; i < CODES_MAX_NESTING && list[home].enclosing != NONE &&
                        map_get(&reader->free_variables, variable_key(home, name)) != NONE;
             i++)
            home = list[home].enclosing;
        expressions_equate(table, list[*key >> 32].code, name,
                           expressions_add(table, EXPRESSION_VARIABLE, list[home].code, name));
    }
}

static void scan_codes(struct reader *reader)
{
    struct use_finder *finder = uses_new_finder(
        reader->python, (struct use_oracle){reader, name_of, variable_of, text_of, module_of},
        &reader->program->expressions, reader->heap->budget);
    uint64_t bytes = 0;
    vec_each (facts, &reader->codes.list)
        if (facts->globals != NONE && bytes < MAX_BYTECODE)
            bytes += uses_find(finder,
                               &(struct use_subject){reader->heap->address[facts->code],
                                                     facts->code, facts->globals,
                                                     facts->enclosing == NONE, facts->is_running});
        else
            reader->program->unread_codes += facts->globals != NONE;
    uses_free_finder(finder);
}

void program_read(struct program *program, const struct inventory *inventory,
                  const struct heap *heap)
{
    struct budget *budget = heap->budget;
    *program = (struct program){
        .expressions = {.list.budget = budget, .uses.budget = budget, .ids.budget = budget},
        .lookup = {heap, .index.budget = budget},
        .families = NEW_ARRAY(budget, uint8_t, heap->types.count),
        .samples.budget = budget,
        .defaults.budget = budget,
    };
    program->lookup.mro = lookup_name(&program->lookup, "__mro__");
    vec_each (type, &inventory->types->all)
        program->families[(*type)->index] = (uint8_t)(*type)->family;

    struct reader reader = {program, inventory, inventory->python, heap,
                            .codes = codes_find(inventory, &program->lookup)};
    reader.names.budget = reader.modules.budget = reader.free_variables.budget = budget;
    find_modules_and_samples(&reader);
    vec_each (facts, &reader.codes.list)
        add_parameters(&reader, facts);
    link_free_variables(&reader);
    scan_codes(&reader);
    program->guesses = guesses_find(&program->expressions, &reader.codes, &program->lookup);

    codes_free(&reader.codes);
    map_free(&reader.names);
    map_free(&reader.modules);
    map_free(&reader.free_variables);
    text_free(&reader.scratch);
}

void program_free(struct program *program)
{
    expressions_free(&program->expressions);
    guesses_free(&program->guesses);
    lookup_free(&program->lookup);
    memory_free(program->families);
    vec_free(&program->samples);
    vec_free(&program->defaults);
    *program = (struct program){0};
}
