#include "dumper/accounting/claims.h"

#include "dumper/discover/fields.h"

struct settler {
    struct inventory *inventory;
    const struct blocks *blocks;
    struct address_set entered;
    vec_u64 queue;
    uint64_t found;
};

static void scan(struct settler *settler, struct range range, uint64_t claim)
{
    struct inventory *inventory = settler->inventory;
    for (uint64_t at = range.start; at < range.end && settler->found < claim; at += WORD) {
        uint64_t word = image_word(inventory->image, at);
        uint64_t block = fields_loose_block(inventory, settler->blocks, word);
        if (block != 0 && address_set_add(&settler->entered, block)) {
            address_set_add(&inventory->owned, word);
            settler->found += blocks_size_at(settler->blocks, block);
            vec_push(&settler->queue, block);
        }
    }
}

static bool is_trusted(const struct python *python, const struct type *type)
{
    const struct source *source = python->space.source;
    const struct binary *binary = source_binary_at(source, type->sizeof_function);
    return binary != NULL &&
           (binary == python_binary(python) || strstr(binary->path, "/lib-dynload/") != NULL);
}

static void settle(struct settler *settler, const struct size_claim *claim, struct heap *heap)
{
    struct inventory *inventory = settler->inventory;
    settler->queue.count = settler->found = 0;
    scan(settler, fields_of(inventory, heap, claim->object), claim->bytes);
    for (size_t i = 0; i < settler->queue.count && settler->found < claim->bytes; i++)
        scan(settler, fields_of_block(settler->blocks, settler->queue.items[i]), claim->bytes);
    if (claim->bytes <= inventory->image->view_length)
        heap->size[claim->object] += claim->bytes;
}

void claims_settle_trusted(struct inventory *inventory, const struct blocks *blocks,
                           const struct runtime_state *state, vec_size_claim *claims,
                           struct heap *heap)
{
    struct settler settler = {inventory, blocks, .queue.budget = heap->budget};
    address_set_init(&settler.entered, inventory->image);
    fields_exclude_state(state, &settler.entered);
    size_t left = 0;
    vec_each (claim, claims) {
        if (is_trusted(inventory->python, inventory_type(inventory, heap, claim->object)))
            settle(&settler, claim, heap);
        else
            claims->items[left++] = *claim;
    }
    claims->count = left;
    address_set_free(&settler.entered);
    vec_free(&settler.queue);
}
