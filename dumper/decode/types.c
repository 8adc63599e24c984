#include "dumper/decode/types.h"

#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decode.h"

#define MAX_BASES 4096
#define MAX_DEFINITIONS 65536
#define MAX_BASIC_SIZE (64 * MIB)

/* PyMemberDef and PyMethodDef, which are part of the stable ABI. */
enum {
    MEMBER_KIND = 8,
    MEMBER_OFFSET = 16,
    MEMBER_SIZE = 40,
    MEMBER_OBJECT = 6,
    MEMBER_OBJECT_OR_ERROR = 16,
    METHOD_FUNCTION = 8,
    METHOD_FLAGS = 16,
    METHOD_SIZE = 32,
    METHOD_KEYWORDS = 2,
    METHOD_NO_ARGUMENTS = 4,
    METHOD_FAST_CALL = 0x80,
};

static const char *c_name_of(const struct python *python, uint64_t type)
{
    return image_string(python->image, python_word(python, type + python->layout->type_name),
                        PAGE_BYTES);
}

/* A type's type is a metaclass, and that leads up to `type`, which is its own. */
static bool is_live_type(const struct python *python, uint64_t address)
{
    const struct layout *layout = python->layout;
    if (address_bit(python->image, address) == NO_BIT)
        return false;
    uint64_t meta = python_word(python, address + layout->object_type);
    struct refcount refcount = object_refcount(python, address);
    if (!(python_word(python, meta + layout->type_flags) & TYPE_FLAG_TYPE) ||
        (refcount.count == 0 && !refcount.deferred))
        return false;
    for (int i = 0; i < 16 && meta != python->runtime->type_type; i++)
        meta = python_word(python, meta + layout->object_type);
    return meta == python->runtime->type_type &&
           python_word(python, address + layout->type_basicsize) <= MAX_BASIC_SIZE &&
           python_word(python, address + layout->type_itemsize) <= MAX_BASIC_SIZE &&
           image_bytes(python->image, python_word(python, address + layout->type_name), 1) != NULL;
}

/* A class statement makes tp_name point into the name's own str. C code gives its own string. */
static bool is_python_class(struct python *python, uint64_t type)
{
    const struct layout *layout = python->layout;
    struct str str;
    uint64_t name = python_word(python, type + layout->heap_type_name);
    uint64_t c_name = python_word(python, type + layout->type_name);
    return (python_word(python, type + layout->type_flags) & TYPE_FLAG_HEAP) != 0 &&
           str_read(python, name, &str) &&
           c_name == (str.ascii ? str.address : python_word(python, name + layout->str_utf8));
}

static bool has_member(const struct type *type, uint64_t offset)
{
    /* Only C types have two names for a field, and those have few. */
    for (size_t i = type->members.count > 256 ? type->members.count - 256 : 0;
         i < type->members.count; i++)
        if (type->members.items[i].offset == offset)
            return true;
    return false;
}

static void add_members(struct python *python, struct type *type, uint64_t base)
{
    const struct layout *layout = python->layout;
    uint64_t weak_list = python_word(python, type->address + layout->type_weaklistoffset);
    uint64_t at = python_word(python, base + layout->type_members);
    for (; type->members.count < MAX_DEFINITIONS && python_word(python, at) != 0;
         at += MEMBER_SIZE) {
        uint32_t kind = image_u32(python->image, at + MEMBER_KIND);
        uint64_t offset = python_word(python, at + MEMBER_OFFSET);
        bool inside = offset >= (uint64_t)layout->object_size &&
                      offset < type->basic_size + (type->item_size != 0 ? PAGE_BYTES : 0);
        if ((kind == MEMBER_OBJECT || kind == MEMBER_OBJECT_OR_ERROR) && inside &&
            offset != weak_list && offset != (uint64_t)type->dict_offset &&
            !has_member(type, offset))
            vec_push(&type->members,
                     (struct member){(uint32_t)offset,
                                     c_string_store_name(python, python_word(python, at)),
                                     type->native == 0});
    }
}

/* True for the calling conventions in which zeros mean "no arguments". */
static bool takes_zeros(uint32_t flags)
{
    return flags == METHOD_NO_ARGUMENTS || (flags & ~METHOD_KEYWORDS) == METHOD_FAST_CALL;
}

static uint64_t find_sizeof(const struct python *python, uint64_t base)
{
    uint64_t at = python_word(python, base + python->layout->type_methods);
    for (int i = 0; i < MAX_DEFINITIONS && python_word(python, at) != 0; i++, at += METHOD_SIZE)
        if (string_equal(image_string(python->image, python_word(python, at), 16), "__sizeof__") &&
            takes_zeros(image_u32(python->image, at + METHOD_FLAGS)))
            return python_word(python, at + METHOD_FUNCTION);
    return 0;
}

/* Anyone's type can be called "generator". The name is what tells whose it is: the type itself can
 * have been copied into a program that embeds Python. */
static const struct decoder *find_decoder(const struct python *python, uint64_t type)
{
    const struct source *source = python->image->source;
    const char *name = c_name_of(python, type);
    bool is_builtin =
        source_binary_at(source, python_word(python, type + python->layout->type_name)) ==
        source_binary_at(source, python->runtime->address);
    return is_builtin || strchr(name, '.') != NULL ? decoder_find(name) : NULL;
}

/* Goes up the bases to the first that has a decoder, at the latest `object`. */
static uint64_t read_bases(struct python *python, struct type *type)
{
    const struct layout *layout = python->layout;
    uint64_t base = type->address;
    for (int i = 0; i < MAX_BASES && base != 0; i++) {
        uint64_t size = python_word(python, base + layout->type_basicsize);
        if (!is_python_class(python, base)) {
            const struct decoder *decoder = find_decoder(python, base);
            if (type->native == 0) {
                type->native = base;
                type->native_size = MIN(size, type->basic_size);
            }
            if (type->sizeof_function == 0 && (decoder == NULL || decoder->flags & DECODER_UNSIZED))
                type->sizeof_function = find_sizeof(python, base);
            if (decoder != NULL) {
                type->decoder = decoder;
                type->decoded_size = size;
                return base;
            }
        }
        add_members(python, type, base);
        base = python_word(python, base + layout->type_base);
    }
    type->decoded_size = layout->object_size;
    return 0;
}

static void describe(struct python *python, struct type *type)
{
    const struct layout *layout = python->layout;
    uint64_t address = type->address;
    type->flags = python_word(python, address + layout->type_flags);
    type->basic_size =
        MAX(python_word(python, address + layout->type_basicsize), (uint64_t)layout->object_size);
    type->item_size = python_word(python, address + layout->type_itemsize);
    type->dict_offset = (int32_t)python_word(python, address + layout->type_dictoffset);
    type->header_size = (type->flags & TYPE_FLAG_GC ? layout->gc_head_size : 0) +
                        (type->flags & layout->flag_preheader ? 2 * WORD : 0);
    if (type->flags & TYPE_FLAG_HEAP)
        type->shared_keys = python_word(python, address + layout->heap_type_keys);
    type->c_name = c_name_of(python, address);
    type->is_python = is_python_class(python, address);

    uint64_t decoded = read_bases(python, type);
    if (type->decoder == NULL)
        type->decoder = decoder_find("object");
    type->family = type->decoder->family;
    unsigned flags = type->decoder->flags;
    uint64_t traverse = python_word(python, type->native + layout->type_traverse);
    type->needs_replay =
        (type->flags & TYPE_FLAG_GC) && traverse != 0 &&
        (traverse != python_word(python, decoded + layout->type_traverse) || flags & DECODER_OPEN);
    type->is_opaque = type->native_size > type->decoded_size || (flags & DECODER_OPEN) != 0;
    type->first_field = flags & DECODER_OPEN ? (uint64_t)layout->object_size : type->decoded_size;
    type->is_leaf = (flags & DECODER_LEAF) && decoded == address;
}

const struct type *types_get(struct python *python, uint64_t address)
{
    struct types *types = &python->types;
    uint32_t index = map_get(&types->by_address, address);
    if (index == NONE) {
        if (!is_live_type(python, address))
            return NULL;
        struct type *type = NEW_ARRAY(python->heap->budget, struct type, 1);
        type->address = address;
        type->index = index = (uint32_t)types->all.count;
        describe(python, type);
        vec_push(&types->all, type);
        *map_entry(&types->by_address, address) = index;
    }
    return types->recent[address / 16 % COUNT_OF(types->recent)] = types->all.items[index];
}

/* The array of these moves within a minor version, so its entries are found by their looks. */
static void find_static_states(struct python *python, uint64_t interpreter)
{
    const struct layout *layout = python->layout;
    struct types *types = &python->types;
    uint64_t end = interpreter + layout->interpreter_size + PAGE_BYTES;
    for (uint64_t at = interpreter; at < end; at += WORD) {
        uint64_t type = python_word(python, at);
        uint64_t dict = python_word(python, at + layout->static_state_dict);
        if (image_u32(python->image, at + layout->static_state_ready) != 1 ||
            python_word(python, dict + layout->object_type) != python->runtime->dict_type ||
            !is_live_type(python, type))
            continue;
        uint32_t *first = map_entry(&types->static_state_of, type);
        uint64_t subclasses = python_word(python, at + layout->static_state_subclasses);
        vec_push(&types->static_states, (struct static_state){dict, subclasses, *first});
        *first = (uint32_t)types->static_states.count - 1;
    }
}

void types_init(struct python *python)
{
    if (python->layout->static_state_dict == ABSENT)
        return;
    for (size_t i = python->state->interpreters.count; i-- > 0;)
        find_static_states(python, python->state->interpreters.items[i].address);
}

uint32_t types_field_name(struct python *python, const struct type *type, uint64_t offset)
{
    const struct type *native = types_get(python, type->native);
    if (native != NULL)
        vec_each (getter, &native->getters)
            if (getter->offset == offset)
                return getter->name;
    return 0;
}

uint64_t types_dict(const struct python *python, uint64_t address)
{
    uint32_t state = map_get(&python->types.static_state_of, address);
    return state != NONE ? python->types.static_states.items[state].dict
                         : python_word(python, address + python->layout->type_dict);
}

void types_name(struct python *python, const struct type *type, uint32_t *name, uint32_t *module)
{
    struct heap *heap = python->heap;
    const struct layout *layout = python->layout;
    *name = c_string_store_name(python, python_word(python, type->address + layout->type_name));
    *module = 0;
    if (type->flags & TYPE_FLAG_HEAP)
        *module = str_store_name(python,
                                 dict_get(python, types_dict(python, type->address), "__module__"));
    AUTO_TEXT text = {0};
    if (*module != 0) {
        uint32_t qualified =
            str_store_name(python, python_word(python, type->address + layout->heap_type_qualname));
        if (!string_equal(heap_text(heap, *module), "builtins"))
            text_printf(&text, "%s.", heap_text(heap, *module));
        text_append(&text, heap_text(heap, qualified));
        *name = heap_string(heap, text_string(&text));
        return;
    }
    const char *full = heap_text(heap, *name);
    const char *dot = strrchr(full, '.');
    if (dot != NULL)
        text_append_bytes(&text, full, (size_t)(dot - full));
    *module = heap_string(heap, dot != NULL ? text_string(&text) : "builtins");
}

void types_free(struct types *types)
{
    vec_each (type, &types->all) {
        vec_free(&(*type)->members);
        vec_free(&(*type)->getters);
        memory_free(*type);
    }
    vec_free(&types->all);
    vec_free(&types->static_states);
    map_free(&types->by_address);
    map_free(&types->static_state_of);
}
