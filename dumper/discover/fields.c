#include "dumper/discover/fields.h"

struct range fields_of(const struct inventory *inventory, const struct heap *heap, uint32_t id)
{
    const struct python *python = inventory->python;
    const struct type *type = inventory_type(inventory, heap, id);
    uint64_t object = heap->address[id];
    if (!type->is_opaque || (type->family == FAMILY_TYPE && object_is_static(python, object)))
        return (struct range){0};
    uint64_t start = type->first_field;
    uint64_t end = type->native_size;
    /* The items of a type without a decoder may be references too. */
    if (type->item_size == WORD && type->decoded_size == (uint64_t)python->layout->object_size)
        end = type->basic_size + WORD * MIN(object_length(python, object), heap->size[id] / WORD);
    return (struct range){object + start, object + MAX(start, MIN(end, MAX_SCANNED_BLOCK))};
}

uint64_t fields_loose_block(const struct inventory *inventory, const struct blocks *blocks,
                            uint64_t word)
{
    if (address_bit(blocks->image, word) == NO_BIT)
        return 0;
    for (uint64_t block = word; word - block <= 2 * DEBUG_PREFIX; block -= DEBUG_PREFIX)
        if (address_set_has(&blocks->starts, block))
            return census_payload(blocks, block).start == word &&
                           !census_is_accounted(inventory, blocks, block)
                       ? block
                       : 0;
    return 0;
}

struct range fields_of_block(const struct blocks *blocks, uint64_t block)
{
    struct range range = census_payload(blocks, block);
    range.end = ROUND_DOWN(MIN(range.end, range.start + MAX_SCANNED_BLOCK), WORD);
    return range;
}

static void scan_within(const struct image *image, struct range bounds,
                        void (*visit)(void *context, uint64_t word), void *context)
{
    for (uint64_t at = ROUND_UP(bounds.start, WORD); at < bounds.end; at += WORD) {
        uint64_t word = image_word(image, at);
        if (address_bit(image, word) != NO_BIT)
            visit(context, word);
    }
}

void fields_scan_binary(const struct image *image, const struct binary *binary,
                        void (*visit)(void *context, uint64_t word), void *context)
{
    vec_each (range, &image->data)
        if (range->start < binary->end && range->end > binary->start)
            scan_within(
                image,
                (struct range){MAX(range->start, binary->start), MIN(range->end, binary->end)},
                visit, context);
}

void fields_scan_static_data(const struct image *image, void (*visit)(void *context, uint64_t word),
                             void *context)
{
    vec_each (binary, &image->source->binaries)
        fields_scan_binary(image, binary, visit, context);
}

void fields_exclude_state(const struct runtime_state *state, struct address_set *entered)
{
    for (uint64_t prefixes = 0; prefixes <= 2 * DEBUG_PREFIX; prefixes += DEBUG_PREFIX) {
        vec_each (interpreter, &state->interpreters)
            address_set_add(entered, interpreter->address - prefixes);
        vec_each (thread, &state->threads)
            address_set_add(entered, thread->address - prefixes);
    }
}
