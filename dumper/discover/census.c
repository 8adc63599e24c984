#include "dumper/discover/census.h"

#include "common/pool.h"
#include "dumper/cpython/scalars.h"

#define DEBUG_FILLER 0xfdfdfdfdfdfdfdU
#define LARGEST_HEADER (4 * WORD)
#define INLINE_VALUES_BYTES 320
/* What only C code refers to is not referred to millions of times. */
#define MAX_UNEXPLAINED_COUNT (1U << 22)
/* Size classes are a quarter apart at most, and malloc leaves no rest as small as this. */
#define MOST_ROUNDING 32

/* A large block has two prefixes: the allocator for objects passes it on to the raw one. */
static struct range strip_prefixes(const struct blocks *blocks, struct range range, char *domain)
{
    const struct image *image = blocks->image;
    *domain = 'o';
    for (int i = 0; blocks->has_debug_prefixes && i < 2 && range.end - range.start >= DEBUG_PREFIX;
         i++) {
        uint64_t mark = image_word(image, range.start + WORD);
        uint64_t size = __builtin_bswap64(image_word(image, range.start));
        if (mark >> 8 != DEBUG_FILLER || size > range.end - range.start - DEBUG_PREFIX)
            break;
        *domain = (char)mark;
        range = (struct range){range.start + DEBUG_PREFIX, range.start + DEBUG_PREFIX + size};
    }
    return range;
}

void census_detect_debugging(const struct python *python, const struct runtime_state *state,
                             struct blocks *blocks)
{
    uint64_t sys = state_sys_dict(state, python);
    blocks->has_debug_prefixes =
        python_word(python, sys - python->layout->gc_head_size - WORD) >> 8 == DEBUG_FILLER;
}

struct range census_payload(const struct blocks *blocks, uint64_t block)
{
    char domain;
    return strip_prefixes(blocks, (struct range){block, block + blocks_get(blocks, block).size},
                          &domain);
}

/* An object starts after a header of 0, 2 or 4 words. In 3.11 and 3.12 an instance points a few
 * bytes into the block of its values, so a block that is owned can be known by any of those words.
 */
static bool is_accounted(const struct inventory *inventory, struct range payload)
{
    const uint64_t after_headers = 1 << 0 | 1 << 2 | 1 << 4;
    unsigned words =
        (unsigned)MIN((payload.end - payload.start + WORD - 1) / WORD, LARGEST_HEADER / WORD + 1);
    return (address_set_window(&inventory->objects, payload.start, words) & after_headers) != 0 ||
           address_set_window(&inventory->owned, payload.start, words) != 0 ||
           (words < 2 && address_set_has(&inventory->owned, payload.start + WORD));
}

bool census_is_accounted(const struct inventory *inventory, const struct blocks *blocks,
                         uint64_t block)
{
    return address_set_has(&inventory->objects, block) ||
           is_accounted(inventory, census_payload(blocks, block));
}

struct sifting {
    const struct inventory *inventory;
    const struct blocks *blocks;
    const struct address_set *unaccounted;
};

static void sift_section(void *context, size_t section)
{
    const struct sifting *sifting = context;
    const struct inventory *inventory = sifting->inventory;
    struct address_cursor cursor = address_cursor_in(&sifting->blocks->starts, section);
    for (uint64_t block; address_cursor_next(&cursor, &block);) {
        uint64_t bit = address_cursor_bit(&cursor, block);
        if (!address_set_has_bit(&inventory->objects, bit) &&
            !is_accounted(inventory, census_payload(sifting->blocks, block)))
            address_set_mark(sifting->unaccounted, bit);
    }
}

struct address_set census_find_unaccounted(const struct inventory *inventory,
                                           const struct blocks *blocks)
{
    const struct image *image = inventory->image;
    struct address_set unaccounted;
    address_set_init(&unaccounted, image);
    pool_run(image->budget, 0, address_section_count(image), sift_section,
             &(struct sifting){inventory, blocks, &unaccounted});
    return unaccounted;
}

/* The bytes that the object takes in its block, or 0 if it makes no sense. */
static uint64_t body_size(const struct python *python, uint64_t object, const struct type *type)
{
    struct str str;
    if (type->family == FAMILY_STR) {
        if (!str_parse(python, object, &str) ||
            python_u8(python, str.address + str.length * str.width) != 0)
            return 0;
        return str.compact ? str.address - object + (str.length + 1) * str.width : type->basic_size;
    }
    bool counts_items = type->item_size != 0 &&
                        !(python->layout->has_interpreter_frames &&
                          (type->family == FAMILY_GENERATOR || type->family == FAMILY_FRAME));
    uint64_t count = type->family == FAMILY_INT ? (uint64_t)llabs(int_digit_count(python, object))
                     : counts_items             ? object_length(python, object)
                                                : 0;
    if (python_array(python, object, count, type->item_size) == NULL)
        return 0;
    uint64_t size = type->basic_size + count * type->item_size;
    bool unterminated = type->family == FAMILY_BYTES &&
                        python_u8(python, object + python->layout->bytes_data + count) != 0;
    return unterminated ? 0 : size;
}

/* Allocators round up, and don't move a block that shrinks a little. */
static bool fits(const struct python *python, const struct type *type, uint64_t size, uint64_t room)
{
    uint64_t page = python->space.source->page_size;
    uint64_t most = size + size / 2 + 2 * WORD + (room + 2 * WORD >= page ? page : 0);
    if (type->flags & python->layout->flag_inline_values)
        most += INLINE_VALUES_BYTES;
    bool has_hidden_items =
        type->item_size != 0 && type->family != FAMILY_BYTES && type->family != FAMILY_CODE;
    return size != 0 && size <= room && (room <= most || has_hidden_items);
}

bool census_is_spare(const struct inventory *inventory, const struct blocks *blocks, uint64_t block)
{
    const struct python *python = inventory->python;
    uint64_t header = (uint64_t)python->layout->gc_head_size;
    struct range payload = census_payload(blocks, block);
    uint64_t object = payload.start + header;
    const struct type *type = object < payload.end ? types_of(inventory->types, object) : NULL;
    if (type == NULL || type->is_python ||
        (type->family != FAMILY_LIST && type->family != FAMILY_DICT &&
         type->family != FAMILY_TUPLE && type->family != FAMILY_FRAME))
        return false;
    uint64_t size = body_size(python, object, type);
    bool is_untracked = header == 0 || python_word(python, payload.start) == 0;
    return is_untracked && size != 0 && payload.end - object - size <= size / 4 + MOST_ROUNDING;
}

static bool looks_alive(const struct census *census, uint64_t object, const struct type *type)
{
    const struct python *python = census->inventory->python;
    struct refcount refcount = object_refcount(python, object);
    if (refcount.immortal ? type->family == FAMILY_FLOAT || type->family == FAMILY_INT
                          : refcount.count > MAX_UNEXPLAINED_COUNT)
        return false;
    return !(type->flags & TYPE_FLAG_GC) || !census->has_all_tracked ||
           python_word(python, object - python->layout->gc_head_size) == 0;
}

uint64_t census_object_in(const struct census *census, uint64_t block, const struct type **type)
{
    const struct inventory *inventory = census->inventory;
    const struct blocks *blocks = census->blocks;
    const struct python *python = inventory->python;
    if (address_set_has(&inventory->objects, block))
        return 0;
    struct block found = blocks_get(blocks, block);
    uint64_t end = block + found.size;
    if (end - block > 2 * WORD && address_set_has(&inventory->objects, block + 2 * WORD))
        return 0;
    char domain;
    struct range payload = strip_prefixes(blocks, (struct range){block, end}, &domain);
    if ((found.pool != NULL && found.pool->without_objects) || domain != 'o' ||
        is_accounted(inventory, payload) || address_set_has(&inventory->buffers, block))
        return 0;
    for (uint64_t header = 0; header <= LARGEST_HEADER; header += 2 * WORD) {
        uint64_t object = payload.start + header;
        if (object + python->layout->object_size > payload.end)
            break;
        *type = object_live_type(census->types, object);
        if (*type != NULL && (*type)->header_size == header && looks_alive(census, object, *type) &&
            fits(python, *type, body_size(python, object, *type), payload.end - object))
            return object;
    }
    return 0;
}

/* The buffer is the block that one field points to, and whose size another field gives. */
void census_protect_buffer(struct inventory *inventory, const struct blocks *blocks,
                           uint64_t object, const struct type *type)
{
    const struct python *python = inventory->python;
    if (python_word(python, type->native + python->layout->type_as_buffer) == 0 ||
        type->native_size > PAGE_BYTES)
        return;
    for (uint64_t at = type->decoded_size; at < type->native_size; at += WORD) {
        uint64_t block = python_word(python, object + at);
        uint64_t size = blocks_size_at(blocks, block);
        for (uint64_t other = type->decoded_size; size != 0 && other < type->native_size;
             other += WORD) {
            uint64_t length = python_word(python, object + other);
            if (length <= size && size - length < 3 * WORD && length >= 2 * WORD)
                address_set_add(&inventory->buffers, block);
        }
    }
}
