/* What a program's text turns into: classes, modules, functions, code, and their small relatives.
 */
#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

/* PyCFunctionObject ends with a list of weak references and a vectorcall after its module. */
#define BUILTIN_TAIL (3 * WORD)

static void refer_class_dict(struct decoding *decoding, uint64_t dict, uint64_t subclasses)
{
    refer_namespace(decoding, dict, EDGE_STRONG);
    refer_named(decoding, subclasses, EDGE_HIDDEN, "<subclasses>");
    if (decoding->learning == NULL)
        return;
    if (type_cache_get(&decoding->types, decoding->object)->is_python)
        names_add_scope(&decoding->learning->names, dict, false);
    else
        names_learn_class(&decoding->learning->names, dict);
}

static void decode_heap_type(struct decoding *decoding, const struct type *self)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    refer_field(decoding, layout->heap_type_name, EDGE_HIDDEN, "__name__");
    refer_field(decoding, layout->heap_type_qualname, EDGE_HIDDEN, "__qualname__");
    refer_field(decoding, layout->heap_type_slots, EDGE_HIDDEN, "<slots>");
    refer_field(decoding, layout->heap_type_module, EDGE_STRONG, "<module>");
    uint64_t doc = decode_field(decoding, layout->type_doc);
    if (doc != 0 && !object_is_static(python, doc))
        decode_block(decoding, doc, strlen(python_string(python, doc, PAGE_BYTES)) + 1);
    if (self->shared_keys == 0)
        return;
    if (decoding->learning != NULL)
        address_map_set(&decoding->learning->key_owners, self->shared_keys, decoding->object);
    decode_shared_keys(decoding, self->shared_keys);
}

void decode_type(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    const struct type *self = type_cache_get(&decoding->types, decoding->object);
    if (self == NULL)
        return;
    const struct types *types = &decoding->catalog->types;
    if (self->flags & layout->flag_static_builtin) {
        for (uint32_t at = map_get(&types->static_state_of, self->address); at != NONE;
             at = types->static_states.items[at].next)
            refer_class_dict(decoding, types->static_states.items[at].dict,
                             types->static_states.items[at].subclasses);
    } else {
        refer_class_dict(decoding, decode_field(decoding, layout->type_dict),
                         decode_field(decoding, layout->type_subclasses));
    }
    bool is_heap = (self->flags & TYPE_FLAG_HEAP) != 0;
    refer_field(decoding, layout->type_mro, EDGE_STRONG, "__mro__");
    refer_field(decoding, layout->type_bases, EDGE_STRONG, "__bases__");
    /* C code often sets a static type's base without counting the reference. */
    refer_field(decoding, layout->type_base, is_heap ? EDGE_STRONG : EDGE_WEAK, "__base__");
    refer_field(decoding, layout->type_cache, EDGE_STRONG, "<cache>");
    if (is_heap) {
        decode_heap_type(decoding, self);
    } else {
        decoding->size = layout->type_size;
        decoding->overhead = 0;
    }
}

void decode_module(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t dict = decode_field(decoding, decoding->layout->module_dict);
    refer_field(decoding, decoding->layout->module_name, EDGE_HIDDEN, "<name>");
    if (decoding->learning != NULL) {
        names_add_scope(&decoding->learning->names, dict, true);
        return;
    }
    uint32_t name = labels_str(decoding->labels, dict_get(python, dict, "__name__"));
    uint32_t file = labels_str(decoding->labels, dict_get(python, dict, "__file__"));
    decoding->detail = labels_detail(decoding->labels, (struct detail){name, file, 0});
}

void decode_function(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    refer_field(decoding, layout->function_closure, EDGE_STRONG, "__closure__");
    refer_field(decoding, layout->function_defaults, EDGE_STRONG, "__defaults__");
    refer_field(decoding, layout->function_kwdefaults, EDGE_STRONG, "__kwdefaults__");
    refer_field(decoding, layout->function_code, EDGE_STRONG, "__code__");
    refer_field(decoding, layout->function_globals, EDGE_STRONG, "__globals__");
    refer_field(decoding, layout->function_builtins, EDGE_STRONG, "__builtins__");
    refer_field(decoding, layout->function_name, EDGE_STRONG, "__name__");
    refer_field(decoding, layout->function_qualname, EDGE_STRONG, "__qualname__");
    refer_field(decoding, layout->function_doc, EDGE_STRONG, "__doc__");
    refer_field(decoding, layout->function_module, EDGE_STRONG, "__module__");
    refer_field(decoding, layout->function_annotations, EDGE_STRONG, "__annotations__");
    refer_field(decoding, layout->function_annotate, EDGE_STRONG, "__annotate__");
    refer_field(decoding, layout->function_type_params, EDGE_STRONG, "__type_params__");
    uint64_t code = decode_field(decoding, layout->function_code);
    uint64_t closure = decode_field(decoding, layout->function_closure);
    if (decoding->labels != NULL) {
        uint32_t name =
            labels_str(decoding->labels, decode_field(decoding, layout->function_qualname));
        uint32_t file = labels_str(decoding->labels, code_file(python, code));
        decoding->detail = labels_detail(
            decoding->labels, (struct detail){name, file, code_first_line(python, code)});
    } else if (address_set_add(&decoding->learning->special, closure)) {
        address_map_set(&decoding->learning->closure_codes, closure, code);
    }
}

/* An instruction names its executor in one byte. */
static void refer_executors(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t array = decode_field(decoding, decoding->layout->code_executors);
    /* It is in no size, but its unused slots can hold what the census would take for an object. */
    decode_block(decoding, array, 0);
    uint64_t count = array != 0 ? MIN(python_u32(python, array), UINT8_MAX + 1) : 0;
    for (uint64_t i = 0; i < count; i++)
        refer_named(decoding,
                    python_word(python, array + decoding->layout->executors_items + i * WORD),
                    EDGE_HIDDEN, "*executor");
}

void decode_code(struct decoding *decoding)
{
    static const char *const cached_names[] = {"co_code", "co_varnames", "co_cellvars",
                                               "co_freevars"};
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    refer_field(decoding, layout->code_constants, EDGE_STRONG, "co_consts");
    refer_field(decoding, layout->code_names, EDGE_HIDDEN, "co_names");
    refer_field(decoding, layout->code_filename, EDGE_HIDDEN, "co_filename");
    refer_field(decoding, layout->code_name, EDGE_HIDDEN, "co_name");
    refer_field(decoding, layout->code_qualname, EDGE_HIDDEN, "co_qualname");
    refer_field(decoding, layout->code_line_table, EDGE_HIDDEN, "<lines>");
    refer_field(decoding, layout->code_variables, EDGE_HIDDEN, "<variables>");
    refer_field(decoding, layout->code_cell_variables, EDGE_HIDDEN, "co_cellvars");
    refer_field(decoding, layout->code_free_variables, EDGE_HIDDEN, "co_freevars");
    refer_field(decoding, layout->code_variable_kinds, EDGE_HIDDEN, "<variable kinds>");
    refer_field(decoding, layout->code_exception_table, EDGE_HIDDEN, "co_exceptiontable");
    refer_field(decoding, layout->code_bytes, EDGE_HIDDEN, "co_code");
    uint64_t cached = decode_field(decoding, layout->code_cached);
    for (size_t i = 0; cached != 0 && i < COUNT_OF(cached_names); i++)
        refer_named(decoding, python_word(python, cached + i * WORD), EDGE_HIDDEN, cached_names[i]);
    decode_block(decoding, cached, COUNT_OF(cached_names) * WORD);
    refer_executors(decoding);
    if (decoding->labels != NULL)
        decoding->detail = labels_code(decoding->labels, decoding->object,
                                       code_first_line(python, decoding->object));
    else
        names_learn_code(&decoding->learning->names, decoding->object);
}

void decode_method(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->method_self, EDGE_STRONG, "__self__");
    refer_field(decoding, decoding->layout->method_function, EDGE_STRONG, "__func__");
}

void decode_builtin_function(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    const struct python *python = decoding->python;
    refer_field(decoding, layout->builtin_self, EDGE_STRONG, "__self__");
    refer_field(decoding, layout->builtin_module, EDGE_STRONG, "__module__");
    if (decoding->labels != NULL) {
        uint64_t name = python_word(python, decode_field(decoding, layout->builtin_definition));
        decoding->detail = labels_detail(
            decoding->labels, (struct detail){.name = labels_c_string(decoding->labels, name)});
    }
}

void decode_builtin_method(struct decoding *decoding)
{
    decode_builtin_function(decoding);
    refer_field(decoding, decoding->layout->builtin_module + (int64_t)BUILTIN_TAIL, EDGE_STRONG,
                "<class>");
}

void decode_descriptor(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->descriptor_type, EDGE_STRONG, "__objclass__");
    refer_field(decoding, decoding->layout->descriptor_name, EDGE_HIDDEN, "__name__");
    refer_field(decoding, decoding->layout->descriptor_qualname, EDGE_HIDDEN, "__qualname__");
}

void decode_cell(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->cell_contents, EDGE_STRONG, "cell_contents");
}

void decode_weakref(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->weakref_object, EDGE_WEAK, "<referent>");
    refer_field(decoding, decoding->layout->weakref_callback, EDGE_STRONG, "__callback__");
}
