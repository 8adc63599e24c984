/* A made-up CPython in a mock, with the layout of any release, and the means of making its objects.
 */
#ifndef TESTS_UNIT_MOCK_PYTHON_H
#define TESTS_UNIT_MOCK_PYTHON_H

#include <uchar.h>

#include "dumper/cpython/state.h"
#include "dumper/cpython/type_object.h"
#include "tests/unit/mock.h"

#define MOCK_DICT_SLOTS 32
#define MOCK_STACK_SIZE 2

struct world {
    struct mock mock;
    struct runtime runtime;
    const struct layout *layout;
    uint64_t interpreter;
    /* The builtin types. */
    uint64_t type, object, str, integer, tuple, list, set, dict, code, weakref, frame;
};

/* Sets a field, unless this layout lacks it. */
static inline void world_set(struct world *world, uint64_t base, int64_t offset, uint64_t value)
{
    if (offset != ABSENT)
        mock_word(&world->mock, base + offset, value);
}

static inline uint64_t world_get(const struct world *world, uint64_t base, int64_t offset)
{
    return image_word(&world->mock.image, base + offset);
}

static inline uint64_t world_start_object(struct world *world, uint64_t object, uint64_t type)
{
    const struct layout *layout = world->layout;
    mock_put(&world->mock, object + (layout->free_threaded ? layout->object_local_count : 0), 1, 4);
    world_set(world, object, layout->object_type, type);
    return object;
}

/* With room before it for the collector's header and a managed dict. */
static inline uint64_t world_object(struct world *world, uint64_t type, uint64_t size)
{
    return world_start_object(world, mock_allocate(&world->mock, 4 * WORD + size) + 4 * WORD, type);
}

static inline uint64_t world_c_string(struct world *world, const char *text)
{
    uint64_t address = mock_allocate_static(&world->mock, strlen(text) + 1);
    mock_write(&world->mock, address, text, strlen(text));
    return address;
}

/* A static type, derived from `object`. */
static inline uint64_t world_c_type(struct world *world, const char *name, uint64_t size,
                                    uint64_t item_size, uint64_t flags)
{
    const struct layout *layout = world->layout;
    uint64_t type = mock_allocate_static(&world->mock, (uint64_t)layout->heap_type_size);
    world_start_object(world, type, world->type != 0 ? world->type : type);
    world_set(world, type, layout->type_name, world_c_string(world, name));
    world_set(world, type, layout->type_basicsize, size);
    world_set(world, type, layout->type_itemsize, item_size);
    world_set(world, type, layout->type_flags, flags);
    world_set(world, type, layout->type_base, world->object);
    return type;
}

/* A compact str, of the narrowest kind that has its characters. */
static inline uint64_t world_wide_str(struct world *world, const char32_t *characters)
{
    const struct layout *layout = world->layout;
    uint64_t length = 0;
    char32_t highest = 0;
    for (; characters[length] != 0; length++)
        highest = MAX(highest, characters[length]);
    uint64_t width = highest < 0x100 ? 1 : highest < 0x10000 ? 2 : 4;
    uint64_t is_ascii = highest < 0x80;
    uint64_t header = (uint64_t)(is_ascii ? layout->str_ascii_size : layout->str_compact_size);
    uint64_t str = world_object(world, world->str, header + (length + 1) * width);
    world_set(world, str, layout->str_length, length);
    mock_put(&world->mock, str + layout->str_state,
             width << layout->str_kind_bit | 1U << layout->str_compact_bit |
                 is_ascii << layout->str_ascii_bit,
             4);
    for (uint64_t i = 0; i < length; i++)
        mock_put(&world->mock, str + header + i * width, characters[i], width);
    return str;
}

static inline uint64_t world_str(struct world *world, const char *ascii)
{
    char32_t characters[64] = {0};
    for (size_t i = 0; ascii[i] != '\0' && i + 1 < COUNT_OF(characters); i++)
        characters[i] = (unsigned char)ascii[i];
    return world_wide_str(world, characters);
}

static inline uint64_t world_int(struct world *world, uint64_t magnitude, bool negative)
{
    const struct layout *layout = world->layout;
    uint64_t number = world_object(world, world->integer, layout->int_digits + 4 * WORD);
    uint64_t count = 0;
    for (; magnitude != 0; magnitude >>= 30)
        mock_put(&world->mock, number + layout->int_digits + 4 * count++, magnitude & 0x3fffffff,
                 4);
    uint64_t tagged = count << 3 | (negative ? 2 : count == 0);
    world_set(world, number, layout->object_length,
              layout->has_tagged_ints ? tagged
              : negative              ? -count
                                      : count);
    return number;
}

/* Objects, and how many they are. */
struct items {
    const uint64_t *objects;
    size_t count;
};

#define ITEMS(...)                                                                                 \
    ((struct items){(const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))})

static inline uint64_t world_tuple(struct world *world, struct items items)
{
    uint64_t tuple =
        world_object(world, world->tuple, world->layout->tuple_items + items.count * WORD);
    world_set(world, tuple, world->layout->object_length, items.count);
    for (size_t i = 0; i < items.count; i++)
        mock_word(&world->mock, tuple + world->layout->tuple_items + i * WORD, items.objects[i]);
    return tuple;
}

static inline uint64_t world_list(struct world *world, struct items items, uint64_t allocated)
{
    const struct layout *layout = world->layout;
    uint64_t list = world_object(world, world->list, layout->list_allocated + WORD);
    uint64_t block = mock_allocate(&world->mock, allocated * WORD);
    mock_write(&world->mock, block, items.objects, items.count * WORD);
    world_set(world, list, layout->object_length, items.count);
    world_set(world, list, layout->list_items, block);
    world_set(world, list, layout->list_allocated, allocated);
    return list;
}

/* A combined dict whose keys may be anything, from keys and values in turn. A pair of zeros is an
 * entry that has been deleted. */
static inline uint64_t world_dict(struct world *world, struct items pairs)
{
    const struct layout *layout = world->layout;
    uint64_t keys =
        mock_allocate(&world->mock, layout->keys_indices + MOCK_DICT_SLOTS * (1 + 3 * WORD));
    mock_word(&world->mock, keys, 1); /* its count of references */
    world_set(world, keys, layout->keys_size, MOCK_DICT_SLOTS);
    if (layout->keys_kind != ABSENT) {
        mock_put(&world->mock, keys + layout->keys_log2_size, __builtin_ctz(MOCK_DICT_SLOTS), 1);
        mock_put(&world->mock, keys + layout->keys_log2_index_bytes, __builtin_ctz(MOCK_DICT_SLOTS),
                 1);
    }
    world_set(world, keys, layout->keys_count, pairs.count / 2);
    uint64_t entries = keys + layout->keys_indices + MOCK_DICT_SLOTS;
    for (size_t i = 0; i < pairs.count; i++) /* each pair follows its hash */
        mock_word(&world->mock, entries + (i / 2 + 1 + i) * WORD, pairs.objects[i]);
    uint64_t dict = world_object(world, world->dict, layout->dict_values + WORD);
    world_set(world, dict, layout->dict_keys, keys);
    return dict;
}

/* What `class Name: __slots__ = slots` makes in the module "app". The slots follow the header. */
static inline uint64_t world_class(struct world *world, const char *name, const char *const *slots,
                                   size_t slot_count)
{
    const struct layout *layout = world->layout;
    uint64_t class =
        world_object(world, world->type, layout->heap_type_size + (slot_count + 1) * MEMBER_SIZE);
    uint64_t own_name = world_str(world, name);
    world_set(world, class, layout->heap_type_name, own_name);
    world_set(world, class, layout->heap_type_qualname, own_name);
    world_set(world, class, layout->type_name, own_name + layout->str_ascii_size);
    world_set(world, class, layout->type_flags, TYPE_FLAG_HEAP | TYPE_FLAG_GC);
    world_set(world, class, layout->type_basicsize, layout->object_size + slot_count * WORD);
    world_set(world, class, layout->type_base, world->object);
    world_set(world, class, layout->type_dict,
              world_dict(world, ITEMS(world_str(world, "__module__"), world_str(world, "app"))));
    world_set(world, class, layout->type_members, class + layout->heap_type_size);
    for (size_t i = 0; i < slot_count; i++) {
        uint64_t member = class + layout->heap_type_size + i * MEMBER_SIZE;
        mock_word(&world->mock, member, world_c_string(world, slots[i]));
        mock_word(&world->mock, member + WORD, MEMBER_OBJECT_OR_ERROR);
        mock_word(&world->mock, member + 2 * WORD, layout->object_size + i * WORD);
    }
    return class;
}

/* The code of a function that starts at line 10 of app.py. */
static inline uint64_t world_code(struct world *world, const char *name, struct items variables)
{
    const struct layout *layout = world->layout;
    uint64_t code = world_object(world, world->code, 512);
    world_set(world, code, layout->code_name, world_str(world, name));
    world_set(world, code, layout->code_filename, world_str(world, "app.py"));
    world_set(world, code, layout->code_variables, world_tuple(world, variables));
    mock_put(&world->mock, code + layout->code_first_line, 10, 4);
    mock_put(&world->mock, code + layout->code_stack_size, MOCK_STACK_SIZE, 4);
    return code;
}

/* A thread's frame, with these variables and nothing on its stack. */
static inline uint64_t world_frame(struct world *world, uint64_t code, struct items variables,
                                   uint64_t caller)
{
    const struct layout *layout = world->layout;
    uint64_t size = layout->frame_slots + (variables.count + MOCK_STACK_SIZE) * WORD;
    uint64_t frame = layout->has_interpreter_frames ? mock_allocate(&world->mock, size)
                                                    : world_object(world, world->frame, size);
    world_set(world, frame, layout->frame_code, code);
    world_set(world, frame, layout->frame_previous, caller);
    mock_write(&world->mock, frame + layout->frame_slots, variables.objects,
               variables.count * WORD);
    world_set(world, frame, layout->frame_stack_pointer,
              frame + layout->frame_slots + variables.count * WORD);
    if (layout->frame_stack_top != ABSENT)
        mock_put(&world->mock, frame + layout->frame_stack_top, variables.count, 4);
    return frame;
}

/* Adds a thread to the front of the interpreter's list, as CPython does. */
static inline uint64_t world_thread(struct world *world, uint64_t ident, uint64_t frame)
{
    const struct layout *layout = world->layout;
    uint64_t thread = mock_allocate(&world->mock, (uint64_t)layout->thread_size);
    world_set(world, thread, layout->thread_interpreter, world->interpreter);
    world_set(world, thread, layout->thread_ident, ident);
    world_set(world, thread, layout->thread_next,
              world_get(world, world->interpreter, layout->interpreter_threads));
    world_set(world, world->interpreter, layout->interpreter_threads, thread);
    if (layout->cframe_frame != ABSENT) {
        uint64_t c_frame = mock_allocate(&world->mock, 4 * WORD);
        world_set(world, c_frame, layout->cframe_frame, frame);
        frame = c_frame;
    }
    world_set(world, thread, layout->thread_frame, frame);
    return thread;
}

static inline void world_add_builtins(struct world *world)
{
    const struct layout *layout = world->layout;
    const uint64_t gc = TYPE_FLAG_GC;
    world->type = world_c_type(world, "type", layout->heap_type_size, 0, TYPE_FLAG_TYPE | gc);
    world->object = world_c_type(world, "object", layout->object_size, 0, 0);
    world_set(world, world->type, layout->type_base, world->object);
    world->str = world_c_type(world, "str", layout->str_data + WORD, 0, TYPE_FLAG_STR);
    world->integer = world_c_type(world, "int", layout->int_digits, 4, TYPE_FLAG_INT);
    world->tuple = world_c_type(world, "tuple", layout->tuple_items, WORD, TYPE_FLAG_TUPLE | gc);
    world->list = world_c_type(world, "list", layout->list_allocated + WORD, 0, gc);
    world->set = world_c_type(world, "set", layout->set_small_table + 16 * WORD, 0, gc);
    world->dict = world_c_type(world, "dict", layout->dict_values + WORD, 0, TYPE_FLAG_DICT | gc);
    world->code = world_c_type(world, "code", 512, 0, 0);
    world->weakref = world_c_type(world, "weakref", layout->weakref_callback + WORD, 0, gc);
    world->frame = world_c_type(world, "frame", layout->frame_slots, 0, gc);
}

/* An interpreter with the builtin types, and no threads. */
static inline void world_open(struct world *world, const struct layout *layout)
{
    *world = (struct world){.runtime.layout = *layout, .layout = &world->runtime.layout};
    mock_open(&world->mock, "/usr/bin/python3");
    world_add_builtins(world);
    world->interpreter = mock_allocate(&world->mock, layout->interpreter_size + PAGE_BYTES);
    world->runtime.address =
        mock_allocate_static(&world->mock, layout->runtime_interpreters + WORD);
    world->runtime.version = layout->release;
    world->runtime.type_type = world->type;
    world->runtime.dict_type = world->dict;
    world_set(world, world->runtime.address, layout->runtime_interpreters, world->interpreter);
}

/* Calls `check` with a new world of each layout that the tables have. */
static inline void in_every_world(void (*check)(struct world *world))
{
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(0, &layouts);
    assert_true(layouts.count > 0);
    vec_each (layout, &layouts) {
        struct world world;
        world_open(&world, layout);
        check(&world);
        mock_close(&world.mock);
    }
}

#endif
