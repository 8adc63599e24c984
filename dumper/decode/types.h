/* The types of an image, each worked out once: how its instances are laid out and decoded. */
#ifndef DUMPER_DECODE_TYPES_H
#define DUMPER_DECODE_TYPES_H

#include "dumper/cpython/state.h"

struct decoder;
struct describer;

/* The types that code outside their own decoders asks about. Subclasses are of the family too. */
enum type_family {
    FAMILY_OTHER,
    FAMILY_STR,
    FAMILY_BYTES,
    FAMILY_BYTEARRAY,
    FAMILY_INT,
    FAMILY_FLOAT,
    FAMILY_TUPLE,
    FAMILY_LIST,
    FAMILY_DICT,
    FAMILY_SET,
    FAMILY_TYPE,
    FAMILY_MODULE,
    FAMILY_FUNCTION,
    FAMILY_BUILTIN_FUNCTION,
    FAMILY_CODE,
    FAMILY_CELL,
    FAMILY_FRAME,
    FAMILY_GENERATOR,
    FAMILY_CONTEXT,
    FAMILY_CONTEXT_VARIABLE,
    FAMILY_TASK,
    FAMILY_FUTURE,
    FAMILY_DEQUE,
    FAMILY_LRU_CACHE,
    FAMILY_LRU_LINK,
    FAMILY_THREAD_LOCAL,
};

/* A field that holds an object. */
struct member {
    uint64_t name; /* the address of a C string */
    uint32_t offset;
    bool is_slot; /* of a Python class, and so surely counted and traversed */
};

struct type {
    uint64_t address;
    uint32_t index;
    uint64_t flags;
    uint64_t basic_size;
    uint64_t item_size;
    uint64_t header_size; /* what is allocated before an instance */
    int64_t dict_offset;
    uint64_t shared_keys;
    const char *c_name; /* tp_name, in the image */

    const struct describer *describer; /* of the nearest base that has one, or NULL */

    enum type_family family;
    const struct decoder *decoder; /* of the nearest base that has one */
    uint64_t decoded_size;         /* the basic size of that base */
    uint64_t native;               /* the nearest base that is written in C */
    uint64_t native_size;
    uint64_t first_field;       /* the first of its C fields that the decoder may not cover */
    VEC(struct member) members; /* __slots__ and tp_members, beyond what the decoder covers */
    VEC(struct member) getters; /* fields whose names replay has found */

    bool is_python;           /* made by a class statement */
    bool is_leaf;             /* its instances refer to nothing and own no block */
    bool is_opaque;           /* it has C fields that no decoder covers */
    bool needs_replay;        /* its tp_traverse can tell more than the decoder */
    uint64_t sizeof_function; /* a C __sizeof__ that can tell more than the decoder, or 0 */
};

/* An interpreter's own part of a builtin type. */
struct static_state {
    uint64_t dict;
    uint64_t subclasses;
    uint32_t next; /* another interpreter's for the same type, or NONE */
};

struct types {
    const struct python *python;
    struct budget *budget;
    VEC(struct type *) all; /* in the order that they were met */
    struct map by_address;
    VEC(struct static_state) static_states;
    struct map static_state_of;
};

/* `python` is borrowed, and reads an image. */
void types_init(struct types *types, const struct python *python, const struct runtime_state *state,
                struct budget *budget);
void types_free(struct types *types);

/* The type at an address, which is added if it is new; or NULL if there is no live type there. */
const struct type *types_learn(struct types *types, uint64_t address);
/* The same among those that the table has. */
const struct type *types_find(const struct types *types, uint64_t address);
/* The same for an object's type. */
const struct type *types_of(const struct types *types, uint64_t object);
/* The name that replay has found for the field at an offset, as in struct member; or 0. */
uint64_t types_field_name(const struct types *types, const struct type *type, uint64_t offset);

/* One thread's quick way to the types of objects. Start it with all but the first three zeroed. */
struct type_cache {
    const struct python *python;
    const struct types *types;
    /* The same table if new types are added to it, which no other thread may then use; or NULL. */
    struct types *learning;
    const struct type *recent[1024];
};

const struct type *type_cache_fill(struct type_cache *cache, uint64_t address);

/* The type at an address, or NULL. */
static inline const struct type *type_cache_get(struct type_cache *cache, uint64_t address)
{
    const struct type *type = cache->recent[address / 16 % COUNT_OF(cache->recent)];
    return type != NULL && type->address == address ? type : type_cache_fill(cache, address);
}

/* The object's type, or NULL if there is no object at that address. Whether it is alive is not
 * checked. */
static inline const struct type *object_type(struct type_cache *cache, uint64_t object)
{
    const struct python *python = cache->python;
    return type_cache_get(cache, python_word(python, object + python->layout->object_type));
}

/* The type of a live object, or NULL. */
static inline const struct type *object_live_type(struct type_cache *cache, uint64_t object)
{
    return object_is_alive(cache->python, object) ? object_type(cache, object) : NULL;
}

static inline bool object_is(struct type_cache *cache, uint64_t object, enum type_family family)
{
    const struct type *type = object_type(cache, object);
    return type != NULL && type->family == family;
}

#endif
