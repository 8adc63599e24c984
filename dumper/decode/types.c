#include "dumper/decode/types.h"

#include "dumper/cpython/type_object.h"
#include "dumper/decode/decode.h"

#define MAX_BASES 4096

static bool has_member(const struct type *type, uint64_t offset)
{
    /* Only C types have two names for a field, and those have few. */
    for (size_t i = type->members.count > 256 ? type->members.count - 256 : 0;
         i < type->members.count; i++)
        if (type->members.items[i].offset == offset)
            return true;
    return false;
}

static void add_members(const struct python *python, struct type *type, uint64_t base)
{
    const struct layout *layout = python->layout;
    uint64_t weak_list = python_word(python, type->address + layout->type_weaklistoffset);
    uint64_t at = python_word(python, base + layout->type_members);
    for (; type->members.count < MAX_DEFINITIONS && python_word(python, at) != 0;
         at += MEMBER_SIZE) {
        uint32_t kind = python_u32(python, at + MEMBER_KIND);
        uint64_t offset = python_word(python, at + MEMBER_OFFSET);
        bool inside = offset >= (uint64_t)layout->object_size &&
                      offset < type->basic_size + (type->item_size != 0 ? PAGE_BYTES : 0);
        if ((kind == MEMBER_OBJECT || kind == MEMBER_OBJECT_OR_ERROR) && inside &&
            offset != weak_list && offset != (uint64_t)type->dict_offset &&
            !has_member(type, offset))
            vec_push(&type->members,
                     (struct member){python_word(python, at), (uint32_t)offset, type->native == 0});
    }
}

/* Anyone's type can be called "generator". */
static const struct decoder *find_decoder(const struct python *python, uint64_t type)
{
    const char *name = type_object_c_name(python, type);
    return type_object_is_builtin(python, type) || strchr(name, '.') != NULL ? decoder_find(name)
                                                                             : NULL;
}

/* Goes up the bases to the first that has a decoder, at the latest `object`. */
static uint64_t read_bases(const struct python *python, struct type *type)
{
    const struct layout *layout = python->layout;
    uint64_t base = type->address;
    for (int i = 0; i < MAX_BASES && base != 0; i++) {
        uint64_t size = python_word(python, base + layout->type_basicsize);
        if (!type_object_is_python(python, base)) {
            const struct decoder *decoder = find_decoder(python, base);
            if (type->native == 0) {
                type->native = base;
                type->native_size = MIN(size, type->basic_size);
            }
            if (type->describer == NULL)
                type->describer = describer_find(type_object_c_name(python, base));
            if (type->sizeof_function == 0 && (decoder == NULL || decoder->flags & DECODER_UNSIZED))
                type->sizeof_function = type_object_own_sizeof(python, base);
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

static void describe(const struct python *python, struct type *type)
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
    type->c_name = type_object_c_name(python, address);
    type->is_python = type_object_is_python(python, address);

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

const struct type *types_find(const struct types *types, uint64_t address)
{
    uint32_t index = map_get(&types->by_address, address);
    return index != NONE ? types->all.items[index] : NULL;
}

const struct type *types_of(const struct types *types, uint64_t object)
{
    const struct python *python = types->python;
    return types_find(types, python_word(python, object + python->layout->object_type));
}

const struct type *types_learn(struct types *types, uint64_t address)
{
    const struct type *known = types_find(types, address);
    if (known != NULL || !type_object_is_live(types->python, address))
        return known;
    struct type *type = NEW_ARRAY(types->budget, struct type, 1);
    type->address = address;
    type->index = (uint32_t)types->all.count;
    describe(types->python, type);
    vec_push(&types->all, type);
    *map_entry(&types->by_address, address) = type->index;
    return type;
}

const struct type *type_cache_fill(struct type_cache *cache, uint64_t address)
{
    const struct type *type = cache->learning != NULL ? types_learn(cache->learning, address)
                                                      : types_find(cache->types, address);
    if (type != NULL)
        cache->recent[address / 16 % COUNT_OF(cache->recent)] = type;
    return type;
}

/* The array of these moves within a minor version, so its entries are found by their looks. */
static void find_static_states(struct types *types, uint64_t interpreter)
{
    const struct python *python = types->python;
    const struct layout *layout = python->layout;
    uint64_t end = interpreter + layout->interpreter_size + PAGE_BYTES;
    for (uint64_t at = interpreter; at < end; at += WORD) {
        uint64_t type = python_word(python, at);
        uint64_t dict = python_word(python, at + layout->static_state_dict);
        if (python_u32(python, at + layout->static_state_ready) != 1 ||
            python_word(python, dict + layout->object_type) != python->runtime->dict_type ||
            !type_object_is_live(python, type))
            continue;
        uint32_t *first = map_entry(&types->static_state_of, type);
        uint64_t subclasses = python_word(python, at + layout->static_state_subclasses);
        vec_push(&types->static_states, (struct static_state){dict, subclasses, *first});
        *first = (uint32_t)types->static_states.count - 1;
    }
}

void types_init(struct types *types, const struct python *python, const struct runtime_state *state,
                struct budget *budget)
{
    *types = (struct types){.python = python, .budget = budget};
    if (python->layout->static_state_dict == ABSENT)
        return;
    for (size_t i = state->interpreters.count; i-- > 0;)
        find_static_states(types, state->interpreters.items[i].address);
}

uint64_t types_field_name(const struct types *types, const struct type *type, uint64_t offset)
{
    const struct type *native = types_find(types, type->native);
    if (native != NULL)
        vec_each (getter, &native->getters)
            if (getter->offset == offset)
                return getter->name;
    return 0;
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
