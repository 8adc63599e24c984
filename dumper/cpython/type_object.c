#include "dumper/cpython/type_object.h"

#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/image/bulk.h"

#define MAX_BASIC_SIZE (64 * MIB)

/* PyMethodDef, which is part of the stable ABI. */
enum {
    METHOD_FUNCTION = 8,
    METHOD_FLAGS = 16,
    METHOD_SIZE = 32,
    METHOD_KEYWORDS = 2,
    METHOD_NO_ARGUMENTS = 4,
    METHOD_FAST_CALL = 0x80,
};

const char *type_object_c_name(const struct python *python, uint64_t type)
{
    return python_string(python, python_word(python, type + python->layout->type_name), PAGE_BYTES);
}

/* Stale pointers lead into bulk data too, and must not cost another copy. A class that really is
 * there is missed as an object. */
static bool is_in_bulk(const struct python *python, uint64_t type)
{
    return python->space.image != NULL && bulk_has(python->space.image, type);
}

/* A type's type is a metaclass, and that leads up to `type`, which is its own. */
bool type_object_is_live(const struct python *python, uint64_t type)
{
    const struct layout *layout = python->layout;
    if (!space_has_data(&python->space, type) || is_in_bulk(python, type))
        return false;
    uint64_t meta = python_word(python, type + layout->object_type);
    if (is_in_bulk(python, meta) ||
        !(python_word(python, meta + layout->type_flags) & TYPE_FLAG_TYPE) ||
        !object_is_alive(python, type))
        return false;
    for (int i = 0; i < 16 && meta != python->runtime->type_type && !is_in_bulk(python, meta); i++)
        meta = python_word(python, meta + layout->object_type);
    return meta == python->runtime->type_type &&
           python_word(python, type + layout->type_basicsize) <= MAX_BASIC_SIZE &&
           python_word(python, type + layout->type_itemsize) <= MAX_BASIC_SIZE &&
           space_has_array(&python->space, python_word(python, type + layout->type_name), 1, 1);
}

/* A class statement makes tp_name point into the name's own str. C code gives its own string. */
bool type_object_is_python(const struct python *python, uint64_t type)
{
    const struct layout *layout = python->layout;
    struct str str;
    uint64_t name = python_word(python, type + layout->heap_type_name);
    uint64_t c_name = python_word(python, type + layout->type_name);
    return (python_word(python, type + layout->type_flags) & TYPE_FLAG_HEAP) != 0 &&
           str_read(python, name, &str) &&
           c_name == (str.ascii ? str.address : python_word(python, name + layout->str_utf8));
}

/* The name is what tells whose it is: the type itself can have been copied into a program that
 * embeds Python. */
bool type_object_is_builtin(const struct python *python, uint64_t type)
{
    uint64_t name = python_word(python, type + python->layout->type_name);
    return source_binary_at(python->space.source, name) == python_binary(python);
}

/* Returns false, and appends nothing, for a heap type that doesn't tell its module. */
static bool name_heap_type(const struct python *python, uint64_t type, uint64_t limit,
                           struct text *name, struct text *module)
{
    const struct layout *layout = python->layout;
    uint64_t dict = python_word(python, type + layout->type_dict);
    struct str str;
    if (!str_read(python, dict_get(python, dict, "__module__"), &str) || str.length == 0)
        return false;
    size_t start = text_length(module);
    str_append(&str, limit, module);
    if (!string_equal(text_string(module) + start, "builtins"))
        text_printf(name, "%s.", text_string(module) + start);
    if (str_read(python, python_word(python, type + layout->heap_type_qualname), &str))
        str_append(&str, limit, name);
    return true;
}

void type_object_name(const struct python *python, uint64_t type, uint64_t limit, struct text *name,
                      struct text *module)
{
    if ((python_word(python, type + python->layout->type_flags) & TYPE_FLAG_HEAP) &&
        name_heap_type(python, type, limit, name, module))
        return;
    const char *c_name = type_object_c_name(python, type);
    size_t length = strnlen(c_name, limit);
    const char *dot = memrchr(c_name, '.', length);
    text_append_escaped(name, c_name, length);
    if (dot != NULL)
        text_append_escaped(module, c_name, (size_t)(dot - c_name));
    else
        text_append(module, "builtins");
}

/* True for the calling conventions in which zeros mean "no arguments". */
static bool takes_zeros(uint32_t flags)
{
    return flags == METHOD_NO_ARGUMENTS || (flags & ~METHOD_KEYWORDS) == METHOD_FAST_CALL;
}

uint64_t type_object_own_sizeof(const struct python *python, uint64_t type)
{
    uint64_t at = python_word(python, type + python->layout->type_methods);
    for (int i = 0; i < MAX_DEFINITIONS && python_word(python, at) != 0; i++, at += METHOD_SIZE)
        if (string_equal(python_string(python, python_word(python, at), 16), "__sizeof__") &&
            takes_zeros(python_u32(python, at + METHOD_FLAGS)))
            return python_word(python, at + METHOD_FUNCTION);
    return 0;
}

int64_t type_object_member_offset(const struct python *python, uint64_t type, const char *name)
{
    uint64_t at = python_word(python, type + python->layout->type_members);
    for (int i = 0; i < MAX_DEFINITIONS && python_word(python, at) != 0; i++, at += MEMBER_SIZE)
        if (string_equal(python_string(python, python_word(python, at), strlen(name) + 1), name))
            return (int64_t)python_word(python, at + MEMBER_OFFSET);
    return ABSENT;
}
