/* The types of an image, each worked out once: how its instances are laid out and decoded. */
#ifndef DUMPER_DECODE_TYPES_H
#define DUMPER_DECODE_TYPES_H

#include "common/map.h"
#include "common/vec.h"

struct python;
struct decoder;

/* The bits of tp_flags that every version has. */
#define TYPE_FLAG_HEAP ((uint64_t)1 << 9)
#define TYPE_FLAG_GC ((uint64_t)1 << 14)
#define TYPE_FLAG_STR ((uint64_t)1 << 28)
#define TYPE_FLAG_DICT ((uint64_t)1 << 29)
#define TYPE_FLAG_TYPE ((uint64_t)1 << 31)

/* The types that code outside their own decoders asks about. Subclasses are of the family too. */
enum family {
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
    uint32_t offset;
    uint32_t name; /* in the heap's strings */
    bool is_slot;  /* of a Python class, and so surely counted and traversed */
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

    enum family family;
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
    VEC(struct type *) all;
    struct map by_address;
    const struct type *recent[1024];
    VEC(struct static_state) static_states;
    struct map static_state_of;
};

void types_init(struct python *python);
void types_free(struct types *types);

/* The type at an address, or NULL if there is no live type there. */
const struct type *types_get(struct python *python, uint64_t address);
/* The name that replay has found for the field at an offset, or 0. */
uint32_t types_field_name(struct python *python, const struct type *type, uint64_t offset);
/* The type's __dict__, in the main interpreter. */
uint64_t types_dict(const struct python *python, uint64_t address);
/* The type's `module.QualName`, bare for a builtin, and its module, in the heap's strings. */
void types_name(struct python *python, const struct type *type, uint32_t *name, uint32_t *module);

#endif
