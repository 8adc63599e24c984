/* The builtin types tell much of their own layout: their sizes, and the offsets of their members.
 */
#include "dumper/check/check.h"
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/type_object.h"

/* Not members, but fields of the type itself. */
static const char basic_size[] = "tp_basicsize";
static const char dict_offset[] = "tp_dictoffset";
static const char weak_list[] = "tp_weaklistoffset";

struct landmark {
    const char *type;
    const char *member; /* if the target's type has no such member, nothing is checked */
    size_t field;       /* of struct layout */
    int64_t more;       /* how far past the field the landmark is */
};

#define AT(name) offsetof(struct layout, name)

static const struct landmark landmarks[] = {
    {"object", basic_size, AT(object_size), 0},
    {"type", "__basicsize__", AT(type_basicsize), 0},
    {"type", "__itemsize__", AT(type_itemsize), 0},
    {"type", "__flags__", AT(type_flags), 0},
    {"type", "__weakrefoffset__", AT(type_weaklistoffset), 0},
    {"type", "__dictoffset__", AT(type_dictoffset), 0},
    {"type", "__base__", AT(type_base), 0},
    {"type", dict_offset, AT(type_dict), 0},
    {"type", weak_list, AT(type_subclasses), WORD},
    {"module", dict_offset, AT(module_dict), 0},
    {"tuple", basic_size, AT(tuple_items), 0},
    {"bytes", basic_size, AT(bytes_data), 1},
    {"bytearray", basic_size, AT(bytearray_storage), WORD},
    {"int", basic_size, AT(int_digits), 0},
    {"float", basic_size, AT(float_value), sizeof(double)},
    {"str", basic_size, AT(str_data), WORD},
    {"code", basic_size, AT(code_instructions), 0},
    {"code", "co_filename", AT(code_filename), 0},
    {"code", "co_name", AT(code_name), 0},
    {"code", "co_qualname", AT(code_qualname), 0},
    {"code", "co_firstlineno", AT(code_first_line), 0},
    {"code", "co_stacksize", AT(code_stack_size), 0},
    {"code", "co_linetable", AT(code_line_table), 0},
    {"code", "co_lnotab", AT(code_line_table), 0},
    {"function", "__globals__", AT(function_globals), 0},
    {"function", "__closure__", AT(function_closure), 0},
    {"method", "__self__", AT(method_self), 0},
    {"traceback", "tb_frame", AT(traceback_frame), 0},
    {"weakref", "__callback__", AT(weakref_object), WORD},
    {"weakref.ReferenceType", "__callback__", AT(weakref_object), WORD},
};

static uint64_t find_builtin(const struct types *types, const char *name)
{
    vec_each (type, &types->all)
        if (string_equal((*type)->c_name, name) &&
            type_object_is_builtin(types->python, (*type)->address))
            return (*type)->address;
    return 0;
}

static int64_t read_landmark(const struct python *python, uint64_t type, const char *member)
{
    const struct layout *layout = python->layout;
    int64_t field = member == basic_size    ? layout->type_basicsize
                    : member == dict_offset ? layout->type_dictoffset
                    : member == weak_list   ? layout->type_weaklistoffset
                                            : ABSENT;
    return field != ABSENT ? (int64_t)python_word(python, type + field)
                           : type_object_member_offset(python, type, member);
}

/* What every CPython has in the slots that no member tells of. */
static bool type_slots_fit(const struct types *types)
{
    const struct python *python = types->python;
    const struct layout *layout = python->layout;
    uint64_t type = python->runtime->type_type;
    uint64_t object = find_builtin(types, "object");
    uint64_t doc = python_word(python, type + layout->type_doc);
    uint64_t getters = python_word(python, object + layout->type_getset);
    uint64_t flags = python_word(python, object + layout->type_flags);
    return (flags & (layout->flag_inline_values | layout->flag_preheader)) == 0 &&
           (flags & layout->flag_static_builtin) == (uint64_t)layout->flag_static_builtin &&
           type_object_member_offset(python, type, "__basicsize__") != ABSENT &&
           type_object_own_sizeof(python, object) != 0 &&
           string_equal(python_string(python, python_word(python, getters), 16), "__class__") &&
           strncmp(python_string(python, doc, PAGE_BYTES), "type(", strlen("type(")) == 0;
}

/* A heap may have just one str with a cached UTF-8, which no sample would meet. That pointer is the
 * last field but for the data's, and but for a length where there is a wide cache too. */
static bool str_cache_fits(const struct types *types)
{
    const struct layout *layout = types->python->layout;
    uint64_t type = find_builtin(types, "str");
    int64_t behind = (layout->str_wide != ABSENT ? 3 : 2) * (int64_t)WORD;
    return type == 0 || read_landmark(types->python, type, basic_size) == layout->str_utf8 + behind;
}

/* Nothing is ever popped from these, and a thread changes at most one. */
static bool dict_adds_up(const struct python *python, uint64_t dict)
{
    struct dict_keys keys = dict_open(python, dict).keys;
    return keys.count > 0 &&
           keys.count + python_word(python, keys.address + python->layout->keys_usable) ==
               keys.capacity;
}

void check_landmarks(const struct types *types, const struct runtime_state *state,
                     struct text *misfits)
{
    const struct python *python = types->python;
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        const struct landmark *landmark = &landmarks[i];
        int64_t expected = *(const int64_t *)((const char *)python->layout + landmark->field);
        uint64_t type = find_builtin(types, landmark->type);
        int64_t told = type != 0 ? read_landmark(python, type, landmark->member) : ABSENT;
        if (expected != ABSENT && told != ABSENT && told != expected + landmark->more)
            check_add_misfit(misfits, landmark->type);
    }
    if (!type_slots_fit(types))
        check_add_misfit(misfits, "type");
    if (!str_cache_fits(types))
        check_add_misfit(misfits, "str");
    uint64_t sys = state_sys_dict(state, python);
    uint64_t builtins = python_word(python, state->interpreters.items[0].address +
                                                python->layout->interpreter_builtins);
    if (!object_is_alive(python, sys))
        check_add_misfit(misfits, "object");
    if (dict_get(python, sys, "__name__") == 0 ||
        !(dict_adds_up(python, sys) || dict_adds_up(python, builtins)))
        check_add_misfit(misfits, "dict");
}
