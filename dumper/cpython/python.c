#include "dumper/cpython/python.h"

#include "dumper/cpython/dicts.h"

/* A freed block starts with a link to the next, which is larger than any reference count. */
#define MAX_REFCOUNT ((uint64_t)1 << 36)
/* Free-threaded builds: ob_ref_shared has flags below its count, and deferred counting adds a huge
 * number to it. */
#define SHARED_COUNT_SHIFT 2
#define DEFERRED_COUNT (INT64_MAX / 8)
#define BIT_DEFERRED 64

static struct refcount biased_refcount(const struct python *python, uint64_t object)
{
    const struct layout *layout = python->layout;
    uint32_t local = image_u32(python->image, object + layout->object_local_count);
    if (local == UINT32_MAX)
        return (struct refcount){.count = local, .immortal = true};
    int64_t count = local + ((int64_t)python_word(python, object + layout->object_shared_count) >>
                             SHARED_COUNT_SHIFT);
    bool deferred = count > DEFERRED_COUNT / 2;
    if (deferred)
        count -= DEFERRED_COUNT;
    /* 3.13 adds just one, and sets a flag in ob_gc_bits. */
    if (!deferred && (python_word(python, object + layout->object_gc_bits) & BIT_DEFERRED)) {
        deferred = true;
        count--;
    }
    if (count >= (int64_t)MAX_REFCOUNT || count <= -(int64_t)MAX_REFCOUNT)
        return (struct refcount){0};
    return (struct refcount){.count = (uint32_t)MIN(MAX(count, 0), INT32_MAX),
                             .balance = (int32_t)count,
                             .deferred = deferred};
}

struct refcount object_refcount(const struct python *python, uint64_t object)
{
    const struct layout *layout = python->layout;
    if (layout->free_threaded)
        return biased_refcount(python, object);
    uint64_t word = python_word(python, object);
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

const struct type *object_live_type(struct python *python, uint64_t object)
{
    struct refcount refcount = object_refcount(python, object);
    return refcount.count > 0 || refcount.deferred ? object_type(python, object) : NULL;
}

uint64_t tuple_length(struct python *python, uint64_t tuple)
{
    uint64_t length = object_length(python, tuple);
    bool valid = object_is(python, tuple, FAMILY_TUPLE) &&
                 image_array(python->image, tuple + python->layout->tuple_items, length, WORD);
    return valid ? length : 0;
}

uint64_t tuple_item(const struct python *python, uint64_t tuple, uint64_t index)
{
    return python_word(python, tuple + python->layout->tuple_items + index * WORD);
}

void python_set_owner(struct python *python, struct map *map, uint64_t thing, uint64_t owner)
{
    *map_entry(map, thing) = (uint32_t)python->owners.count;
    vec_push(&python->owners, owner);
}

uint64_t python_owner(const struct python *python, const struct map *map, uint64_t thing)
{
    uint32_t index = map_get(map, thing);
    return index != NONE ? python->owners.items[index] : 0;
}

void python_init(struct python *python, const struct image *image, const struct runtime *runtime,
                 const struct state *state, struct heap *heap)
{
    *python = (struct python){
        .image = image,
        .layout = &runtime->layout,
        .runtime = runtime,
        .state = state,
        .heap = heap,
        .closure_codes.budget = heap->budget,
        .key_owners.budget = heap->budget,
        .owners.budget = heap->budget,
    };
    address_set_init(&python->objects, image);
    address_set_init(&python->owned, image);
    address_set_init(&python->buffers, image);
    address_set_init(&python->special, image);
    names_init(&python->names, heap->budget);
    types_init(python);
    dicts_init(python);
}

void python_free(struct python *python)
{
    types_free(&python->types);
    names_free(&python->names);
    address_set_free(&python->objects);
    address_set_free(&python->owned);
    address_set_free(&python->buffers);
    address_set_free(&python->special);
    map_free(&python->closure_codes);
    map_free(&python->key_owners);
    vec_free(&python->owners);
    vec_free(&python->interned);
}
