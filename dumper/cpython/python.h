/* What every step of decoding shares, and the plain facts about an object in an image. */
#ifndef DUMPER_CPYTHON_PYTHON_H
#define DUMPER_CPYTHON_PYTHON_H

#include "dumper/cpython/state.h"
#include "dumper/decode/names.h"
#include "dumper/decode/types.h"
#include "dumper/image/address_set.h"

struct python {
    const struct image *image;
    const struct layout *layout;
    const struct runtime *runtime;
    const struct state *state;
    struct heap *heap;
    uint32_t value_length; /* characters of each value to keep; 0 for none */

    struct types types;
    struct names names;
    struct address_set objects;
    /* Blocks that an object owns and counts in its size, and so are not objects themselves. */
    struct address_set owned;
    /* Blocks that are some C object's data, though no size counts them. */
    struct address_set buffers;
    /* Dicts that are some object's __dict__, and tuples that are some function's closure. */
    struct address_set special;
    struct map closure_codes; /* a closure's code, as an index in `owners` */
    struct map key_owners;    /* the same for the keys that the instances of a class share */
    vec_u64 owners;
    vec_u64 interned; /* the dicts of interned strings */
    /* Before 3.11: the function that marks a dict whose keys are not all strs. */
    uint64_t general_lookup;
};

static inline uint64_t python_word(const struct python *python, uint64_t address)
{
    return image_word(python->image, address);
}

/* The word at an offset that may be ABSENT, in which case it is 0. */
static inline uint64_t python_field(const struct python *python, uint64_t object, int64_t offset)
{
    return offset == ABSENT ? 0 : image_word(python->image, object + offset);
}

static inline uint64_t object_length(const struct python *python, uint64_t object)
{
    return python_word(python, object + python->layout->object_length);
}

/* The object's type, or NULL if there is no object at that address. Whether it is alive is not
 * checked. */
static inline const struct type *object_type(struct python *python, uint64_t object)
{
    uint64_t address = python_word(python, object + python->layout->object_type);
    const struct type *type = python->types.recent[address / 16 % COUNT_OF(python->types.recent)];
    return type != NULL && type->address == address ? type : types_get(python, address);
}

static inline bool object_is(struct python *python, uint64_t object, enum family family)
{
    const struct type *type = object_type(python, object);
    return type != NULL && type->family == family;
}

struct refcount {
    uint32_t count;  /* 0 for what is not a live object */
    int32_t balance; /* free-threaded: the same, but it can be negative if threads have the rest */
    bool immortal;
    bool deferred; /* free-threaded: references from frames and instances may be uncounted */
};

struct refcount object_refcount(const struct python *python, uint64_t object);

/* The type of a live object, or NULL. */
const struct type *object_live_type(struct python *python, uint64_t object);

/* True if the object is part of a binary rather than allocated. */
static inline bool object_is_static(const struct python *python, uint64_t object)
{
    return source_binary_at(python->image->source, object) != NULL;
}

/* A tuple's length, or 0 if it isn't one. */
uint64_t tuple_length(struct python *python, uint64_t tuple);
uint64_t tuple_item(const struct python *python, uint64_t tuple, uint64_t index);

/* Records or finds which object something belongs to, in one of the maps above; 0 for none. */
void python_set_owner(struct python *python, struct map *map, uint64_t thing, uint64_t owner);
uint64_t python_owner(const struct python *python, const struct map *map, uint64_t thing);

/* The id of the object at an address, or NONE. Only for when all objects have been found. */
static inline uint32_t python_id(const struct python *python, uint64_t object)
{
    return address_set_place(&python->objects, object);
}

void python_init(struct python *python, const struct image *image, const struct runtime *runtime,
                 const struct state *state, struct heap *heap);
void python_free(struct python *python);

#endif
