#include "dumper/accounting/claims.h"

#include "dumper/discover/fields.h"

/* The blocks of an allocator that we can't read are unknown, so a pointer into its memory is taken
 * to be to a buffer of the size claimed, if it is aligned as such buffers are and the claim is
 * large. */
#define FOREIGN_ALIGNMENT 64
#define LEAST_FOREIGN_CLAIM PAGE_BYTES
#define MOST_FOREIGN 64

struct settler {
    struct inventory *inventory;
    const struct blocks *blocks;
    const struct heap *heap;
    struct address_set entered;
    vec_u64 queue;
    uint64_t found;
    vec_u64 foreign; /* the pointers into other allocators' memory that the claimant has */
};

static int compare_claims(const void *left, const void *right)
{
    const struct size_claim *a = left;
    const struct size_claim *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->object, b->object);
}

static bool is_foreign(const struct settler *settler, uint64_t word)
{
    const struct blocks *blocks = settler->blocks;
    return word % FOREIGN_ALIGNMENT == 0 && address_bit(blocks->image, word) != NO_BIT &&
           blocks_allocator_at(blocks, word) == NULL &&
           !object_is_static(settler->inventory->python, word);
}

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
        } else if (block == 0 && claim >= LEAST_FOREIGN_CLAIM &&
                   settler->foreign.count < MOST_FOREIGN && is_foreign(settler, word)) {
            vec_push(&settler->foreign, word);
        }
    }
}

/* Returns how much of the buffer comes before what an earlier claim has covered. */
static uint64_t cover(struct settler *settler, uint64_t start, uint64_t length)
{
    uint64_t fresh = 0;
    for (uint64_t at = start;
         at - start < length && address_bit(settler->blocks->image, at) != NO_BIT;
         at += FOREIGN_ALIGNMENT) {
        if (!address_set_add(&settler->entered, at))
            break;
        fresh += FOREIGN_ALIGNMENT;
    }
    return fresh;
}

/* Which pointer has how much of the claim is unknown, so each is taken to have all of it. That can
 * cover a neighbour, whose claim then falls short: too little is better than twice. */
static uint64_t cover_foreign(struct settler *settler, uint64_t claim)
{
    uint64_t fresh = 0;
    for (size_t i = 0; i < settler->foreign.count && fresh < claim; i++)
        fresh += cover(settler, settler->foreign.items[i], claim);
    return fresh;
}

/* The standard library's own methods are known to count only what the object owns. */
static bool is_trusted(const struct python *python, const struct type *type)
{
    const struct source *source = python->space.source;
    const struct binary *binary = source_binary_at(source, type->sizeof_function);
    return binary != NULL &&
           (binary == python_binary(python) || strstr(binary->path, "/lib-dynload/") != NULL);
}

static uint64_t settle(struct settler *settler, const struct size_claim *claim)
{
    struct inventory *inventory = settler->inventory;
    settler->queue.count = settler->found = settler->foreign.count = 0;
    scan(settler, fields_of(inventory, settler->heap, claim->object), claim->bytes);
    for (size_t i = 0; i < settler->queue.count && settler->found < claim->bytes; i++)
        scan(settler, fields_of_block(settler->blocks, settler->queue.items[i]), claim->bytes);
    if (is_trusted(inventory->python, inventory_type(inventory, settler->heap, claim->object)))
        return claim->bytes <= inventory->image->view_length ? claim->bytes : 0;
    uint64_t backed = settler->found;
    if (backed < claim->bytes)
        backed += cover_foreign(settler, claim->bytes - backed);
    return MIN(claim->bytes, backed);
}

void claims_settle(struct inventory *inventory, const struct blocks *blocks,
                   const struct runtime_state *state, vec_size_claim *claims, struct heap *heap)
{
    struct settler settler = {inventory, blocks, heap, .queue.budget = heap->budget};
    address_set_init(&settler.entered, inventory->image);
    fields_exclude_state(state, &settler.entered);
    /* The largest first, so that a whole array gets its bytes before a slice of it can. */
    vec_sort(claims, compare_claims);
    vec_each (claim, claims)
        heap->size[claim->object] += settle(&settler, claim);
    address_set_free(&settler.entered);
    vec_free(&settler.queue);
    vec_free(&settler.foreign);
}
