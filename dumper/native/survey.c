#include "dumper/native/survey.h"

#include "dumper/discover/fields.h"
#include "dumper/discover/stacks.h"
#include "dumper/native/estimates.h"

/* A larger block is taken for data, whose numbers would cut buffers at random. */
#define LARGEST_STRUCTURE (64 * KIB)

static void add_blocks(struct registry *registry, const struct survey_input *input)
{
    const struct blocks *blocks = input->blocks;
    CLEANUP(address_set_free)
    struct address_set unaccounted = census_find_unaccounted(input->inventory, blocks);
    struct address_cursor cursor = {.set = &unaccounted};
    for (uint64_t start; address_cursor_next(&cursor, &start);) {
        if (address_set_has(input->excluded, start))
            continue;
        struct block block = blocks_get(blocks, start);
        registry_add(registry, PIECE_BLOCK, (struct range){start, start + block.size},
                     block.allocator->overhead);
        vec_last(&registry->pieces)->is_spare = census_is_spare(input->inventory, blocks, start);
    }
    vec_each (block, &blocks->unanchored)
        registry_add(registry, PIECE_BLOCK, *block, 0);
}

/* The anonymous memory that no allocator holds. Untouched pages go with the written ones above
 * them, as a pointer to a buffer may lead to a page that nothing has written. */
static void find_unread(const struct blocks *blocks, vec_range *unread)
{
    const struct source *source = blocks->image->source;
    const struct mapping *mapping = NULL;
    const uint8_t *usage = blocks->usage_of_page;
    uint64_t previous_end = 0;
    vec_each (range, &blocks->image->data) {
        for (uint64_t page = range->start; page < range->end; page += PAGE_BYTES) {
            uint64_t from = previous_end;
            previous_end = page + PAGE_BYTES;
            if (*usage++ != 0)
                continue;
            if (mapping == NULL || page >= mapping->end)
                mapping = mappings_find(&source->mappings, page);
            if (mapping != NULL && !mapping->has_file && source_binary_at(source, page) == NULL)
                ranges_append(unread, MAX(from, mapping->start), page + PAGE_BYTES);
        }
    }
}

static int compare_ends(const void *left, const void *right)
{
    return COMPARE(((const struct range *)left)->end, ((const struct range *)right)->end);
}

/* Takes them out of `unread`. A stack that a program has put in a block is just that block. */
static void add_stacks(struct registry *registry, vec_range *unread)
{
    AUTO_VEC vec_range stacks = {0};
    vec_each (thread, &registry->image->threads) {
        struct range stack = stack_touched(registry->image, thread);
        const struct range *around =
            ranges_find(unread, ROUND_DOWN(arch_stack_pointer(&thread->registers), PAGE_BYTES));
        if (around != NULL && stack.start < stack.end)
            vec_push(&stacks,
                     (struct range){MAX(stack.start, around->start), MIN(stack.end, around->end)});
    }
    vec_sort(&stacks, compare_ends);
    uint64_t previous_end = 0;
    vec_each (stack, &stacks) {
        registry_add(registry, PIECE_STACK,
                     (struct range){MAX(stack->start, previous_end), stack->end}, 0);
        previous_end = stack->end;
    }
    ranges_normalize(&stacks);
    ranges_subtract(unread, &stacks);
}

static void subtract_blocks(const struct registry *registry, vec_range *unread)
{
    AUTO_VEC vec_range large = {.budget = registry->image->budget};
    vec_each (piece, &registry->pieces)
        if (piece->end - piece->start >= PAGE_BYTES)
            vec_push(&large, (struct range){ROUND_DOWN(piece->start, PAGE_BYTES),
                                            ROUND_UP(piece->end, PAGE_BYTES)});
    ranges_normalize(&large);
    ranges_subtract(unread, &large);
}

static void add_estimates(struct registry *registry, const struct survey_input *input,
                          const vec_range *unread)
{
    const struct inventory *inventory = input->inventory;
    const struct heap *heap = input->heap;
    struct estimator estimator;
    estimator_init(&estimator, registry->image, unread);
    for (uint32_t id = 0; id < heap->count; id++) {
        const struct type *type = inventory_type(inventory, heap, id);
        if (type->is_opaque)
            estimator_scan(&estimator, fields_of(inventory, heap, id));
        uint64_t start = heap->address[id] - type->header_size;
        if (blocks_allocator_at(input->blocks, start) == NULL)
            estimator_skip(&estimator, start);
    }
    struct address_cursor cursor = {.set = &inventory->owned};
    for (uint64_t start; address_cursor_next(&cursor, &start);)
        if (blocks_allocator_at(input->blocks, start) == NULL)
            estimator_skip(&estimator, start);
    vec_each (binary, &registry->image->source->binaries)
        estimator_scan(&estimator, (struct range){binary->start, binary->end});
    vec_each (piece, &registry->pieces)
        if (piece->kind == PIECE_BLOCK && !piece->is_spare &&
            piece->end - piece->start <= LARGEST_STRUCTURE)
            estimator_scan(&estimator, (struct range){piece->start, piece->end});
    vec_each (range, unread)
        estimator_scan(&estimator, *range);
    estimator_finish(&estimator, registry);
}

void survey_pieces(struct registry *registry, const struct survey_input *input)
{
    registry_init(registry, input->blocks);
    add_blocks(registry, input);
    AUTO_VEC vec_range unread = {0};
    find_unread(input->blocks, &unread);
    subtract_blocks(registry, &unread);
    add_stacks(registry, &unread);
    add_estimates(registry, input, &unread);
    registry_add_mappings(registry, input->residency);
    registry_index(registry);
}
