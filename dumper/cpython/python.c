#include "dumper/cpython/python.h"

/* A freed block starts with a link to the next, which is larger than any reference count. */
#define MAX_REFCOUNT ((uint64_t)1 << 36)
/* Free-threaded builds: deferred counting adds a huge number to ob_ref_shared. */
#define DEFERRED_COUNT (INT64_MAX / 8)
#define BIT_DEFERRED 64

struct python python_in(struct space space, const struct runtime *runtime)
{
    const struct layout *layout = &runtime->layout;
    struct python python = {space, layout, runtime, 0};
    /* The dict of object's subclasses has ints for keys. */
    uint64_t object = python_word(&python, runtime->type_type + layout->type_base);
    uint64_t subclasses = python_word(&python, object + layout->type_subclasses);
    uint64_t keys = python_word(&python, subclasses + layout->dict_keys);
    python.general_lookup = python_field(&python, keys, layout->keys_lookup);
    return python;
}

static struct refcount biased_refcount(uint32_t local, uint64_t shared, uint8_t gc_bits)
{
    if (local == UINT32_MAX)
        return (struct refcount){.count = local, .immortal = true};
    int64_t count = local + ((int64_t)shared >> SHARED_COUNT_SHIFT);
    bool deferred = count > DEFERRED_COUNT / 2;
    if (deferred)
        count -= DEFERRED_COUNT;
    /* 3.13 adds just one, and sets a flag in ob_gc_bits. */
    if (!deferred && (gc_bits & BIT_DEFERRED)) {
        deferred = true;
        count--;
    }
    if (count >= (int64_t)MAX_REFCOUNT || count <= -(int64_t)MAX_REFCOUNT)
        return (struct refcount){0};
    return (struct refcount){.count = (uint32_t)MIN(MAX(count, 0), INT32_MAX),
                             .balance = (int32_t)count,
                             .deferred = deferred};
}

static inline struct refcount plain_refcount(const struct layout *layout, uint64_t word)
{
    if (layout->has_refcount_flags) {
        /* The free lists link their objects through this word. */
        if ((uint16_t)(word >> 32) != 0)
            return (struct refcount){0};
        word = (uint32_t)word;
    }
    if (word >= MAX_REFCOUNT)
        return (struct refcount){0};
    return (struct refcount){.count = (uint32_t)MIN(word, UINT32_MAX),
                             .immortal = layout->has_immortals && (int32_t)word < 0};
}

struct refcount object_refcount(const struct python *python, uint64_t object)
{
    const struct layout *layout = python->layout;
    if (!layout->free_threaded)
        return plain_refcount(layout, python_word(python, object));
    return biased_refcount(python_u32(python, object + layout->object_local_count),
                           python_word(python, object + layout->object_shared_count),
                           python_u8(python, object + layout->object_gc_bits));
}

bool header_is_alive(const struct layout *layout, const uint8_t *header)
{
    const struct refcount refcount =
        layout->free_threaded
            ? biased_refcount((uint32_t)load_word(header + layout->object_local_count),
                              load_word(header + layout->object_shared_count),
                              header[layout->object_gc_bits])
            : plain_refcount(layout, load_word(header));
    return refcount.count > 0 || refcount.deferred;
}

uint64_t tuple_length(const struct python *python, uint64_t tuple)
{
    uint64_t length = object_length(python, tuple);
    bool valid = object_has_flag(python, tuple, TYPE_FLAG_TUPLE) &&
                 space_has_array(&python->space, tuple + python->layout->tuple_items, length, WORD);
    return valid ? length : 0;
}

uint64_t tuple_item(const struct python *python, uint64_t tuple, uint64_t index)
{
    return python_word(python, tuple + python->layout->tuple_items + index * WORD);
}
