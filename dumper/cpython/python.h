/* A CPython in an address space, and the plain facts about an object there. Nothing in this folder
 * changes the struct or keeps anything, so it reads a live process as well as an image, and an
 * image on several threads. */
#ifndef DUMPER_CPYTHON_PYTHON_H
#define DUMPER_CPYTHON_PYTHON_H

#include "dumper/cpython/locate.h"
#include "dumper/image/space.h"

/* The bits of tp_flags that every version has. */
#define TYPE_FLAG_HEAP ((uint64_t)1 << 9)
#define TYPE_FLAG_GC ((uint64_t)1 << 14)
#define TYPE_FLAG_INT ((uint64_t)1 << 24)
#define TYPE_FLAG_TUPLE ((uint64_t)1 << 26)
#define TYPE_FLAG_STR ((uint64_t)1 << 28)
#define TYPE_FLAG_DICT ((uint64_t)1 << 29)
#define TYPE_FLAG_TYPE ((uint64_t)1 << 31)

struct python {
    struct space space;
    const struct layout *layout;
    const struct runtime *runtime;
    /* Before 3.11: the function that marks a dict whose keys are not all strs. */
    uint64_t general_lookup;
};

/* It borrows the space and the runtime, and has nothing to free. */
struct python python_in(struct space space, const struct runtime *runtime);

/* These read as those of space.h do. */
static inline uint64_t python_word(const struct python *python, uint64_t address)
{
    return space_word(&python->space, address);
}

static inline uint32_t python_u32(const struct python *python, uint64_t address)
{
    return space_u32(&python->space, address);
}

static inline uint8_t python_u8(const struct python *python, uint64_t address)
{
    return space_u8(&python->space, address);
}

static inline const uint8_t *python_array(const struct python *python, uint64_t address,
                                          uint64_t count, uint64_t item_size)
{
    return space_array(&python->space, address, count, item_size);
}

static inline const uint8_t *python_bytes(const struct python *python, uint64_t address,
                                          uint64_t length)
{
    return space_array(&python->space, address, length, 1);
}

static inline const char *python_string(const struct python *python, uint64_t address, size_t limit)
{
    return space_string(&python->space, address, limit);
}

/* The word at an offset that may be ABSENT, in which case it is 0. */
static inline uint64_t python_field(const struct python *python, uint64_t object, int64_t offset)
{
    return offset == ABSENT ? 0 : python_word(python, object + offset);
}

/* The program or library that the interpreter is in, or NULL. */
static inline const struct binary *python_binary(const struct python *python)
{
    return source_binary_at(python->space.source, python->runtime->address);
}

static inline uint64_t object_length(const struct python *python, uint64_t object)
{
    return python_word(python, object + python->layout->object_length);
}

/* True if the object's type has this bit of tp_flags. */
static inline bool object_has_flag(const struct python *python, uint64_t object, uint64_t flag)
{
    uint64_t type = python_word(python, object + python->layout->object_type);
    return (python_word(python, type + python->layout->type_flags) & flag) != 0;
}

/* True if the object is part of a binary rather than allocated. */
static inline bool object_is_static(const struct python *python, uint64_t object)
{
    return source_binary_at(python->space.source, object) != NULL;
}

struct refcount {
    uint32_t count;  /* 0 for what is not a live object */
    int32_t balance; /* free-threaded: the same, but it can be negative if threads have the rest */
    bool immortal;
    bool deferred; /* free-threaded: references from frames and instances may be uncounted */
};

struct refcount object_refcount(const struct python *python, uint64_t object);

/* No build's header is longer, with the two words that follow it. */
#define OBJECT_HEADER_BYTES 48
/* Free-threaded: the count of other threads' references has so many bits of flags below it. */
#define SHARED_COUNT_SHIFT 2

/* Where the 32 bits are that count an object's references; free-threaded, those of its own thread.
 */
static inline uint8_t layout_count_offset(const struct layout *layout)
{
    return layout->free_threaded ? (uint8_t)layout->object_local_count : 0;
}

/* As object_is_alive, from a copy of the object's header. */
bool header_is_alive(const struct layout *layout, const uint8_t *header);

static inline bool object_is_alive(const struct python *python, uint64_t object)
{
    struct refcount refcount = object_refcount(python, object);
    return refcount.count > 0 || refcount.deferred;
}

/* A tuple's length, or 0 if it isn't one. */
uint64_t tuple_length(const struct python *python, uint64_t tuple);
uint64_t tuple_item(const struct python *python, uint64_t tuple, uint64_t index);

#endif
