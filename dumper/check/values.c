/* From 3.13 an instance has its attributes' values inside it, and no __sizeof__ tells of those. The
 * allocator's blocks do. */
#include "dumper/check/check.h"

#define MOST_TRIED 1024
/* A pool rounds up to 16 bytes, and CPython allocates room for a value more than it then offers. */
#define MOST_SLACK (5 * WORD)

enum verdict {
    UNTRIED,
    FITS,
    MISFITS,
};

static enum verdict try_instance(const struct python *python, const struct blocks *blocks,
                                 const struct heap *heap, uint32_t id, const struct type *type)
{
    uint64_t start = heap->address[id] - type->header_size;
    if (!address_set_has(&blocks->starts, start))
        return UNTRIED;
    /* The room that a class offers each new instance only ever shrinks. */
    const struct layout *layout = python->layout;
    uint64_t offered = python_word(python, type->shared_keys + layout->keys_count) +
                       python_word(python, type->shared_keys + layout->keys_usable);
    uint64_t values = heap->address[id] + type->basic_size;
    if (python_u8(python, values + layout->values_capacity) < offered ||
        python_u8(python, values + layout->values_embedded) != 1)
        return MISFITS;
    /* mimalloc's classes are a quarter apart. */
    uint64_t size = heap->size[id];
    return blocks_get(blocks, start).size - size <= MOST_SLACK + size / 4 ? FITS : MISFITS;
}

/* A dict's values are a block, unless they are inside an instance. */
static enum verdict try_dict(const struct python *python, const struct blocks *blocks,
                             uint64_t dict)
{
    uint64_t values = python_word(python, dict + python->layout->dict_values);
    if (values == 0 || blocks_allocator_at(blocks, values) == NULL)
        return UNTRIED;
    bool is_embedded = (uint8_t)python_field(python, values, python->layout->values_embedded) != 0;
    return is_embedded != address_set_has(&blocks->starts, values) ? FITS : MISFITS;
}

void check_values(const struct inventory *inventory, const struct blocks *blocks,
                  const struct heap *heap, struct text *misfits)
{
    const struct python *python = inventory->python;
    uint32_t counts[2][3] = {{0}}; /* of each verdict, for instances and for dicts */
    if (python->layout->flag_inline_values == 0 || blocks->has_debug_prefixes)
        return;
    for (uint32_t id = 0; id < heap->count; id++) {
        const struct type *type = inventory_type(inventory, heap, id);
        bool is_dict = type->address == python->runtime->dict_type;
        bool is_instance = (type->flags & python->layout->flag_inline_values) && !type->is_opaque &&
                           type->family == FAMILY_OTHER;
        uint32_t *count = counts[is_dict];
        if (is_dict && count[UNTRIED] + count[FITS] < 16 * MOST_TRIED)
            count[try_dict(python, blocks, heap->address[id])]++;
        else if (is_instance && count[UNTRIED] + count[FITS] < MOST_TRIED)
            count[try_instance(python, blocks, heap, id, type)]++;
    }
    /* One may be the one that a thread was making. */
    if (counts[0][MISFITS] > 1 + counts[0][FITS] / 8 || counts[1][MISFITS] > 1)
        check_add_misfit(misfits, "instance");
}
