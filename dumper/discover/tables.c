#include "dumper/discover/tables.h"

#include "dumper/discover/census.h"
#include "dumper/discover/stacks.h"

#define MOST_STACK_BYTES (8 * MIB)
#define MOST_TABLES 256
/* A table starts a block, or follows the debug allocator's prefixes and a count. */
#define TABLE_REACH (2 * DEBUG_PREFIX + WORD)

static void read_variables(const struct image *image, const struct thread_registers *thread,
                           vec_u64 *words)
{
    words->count = 0;
    for (size_t at = 0; at + WORD <= sizeof thread->registers; at += WORD)
        vec_push(words, load_word((const uint8_t *)&thread->registers + at));
    struct range stack = stack_in_use(image, thread);
    for (uint64_t at = stack.start; at < MIN(stack.end, stack.start + MOST_STACK_BYTES); at += WORD)
        vec_push(words, image_word(image, at));
}

/* Returns its index, or NONE if there is no table at the address. */
static uint32_t add_table(const struct inventory *inventory, const struct blocks *blocks,
                          vec_table *tables, uint64_t address)
{
    uint64_t block = address_set_at_or_before(&blocks->starts, address, TABLE_REACH);
    if (block == 0 || address % WORD != 0 || census_is_accounted(inventory, blocks, block))
        return NONE;
    for (uint32_t i = 0; i < tables->count; i++)
        if (tables->items[i].address == address)
            return i;
    struct range payload = census_payload(blocks, block);
    if (address - payload.start > WORD || address >= payload.end || tables->count == MOST_TABLES)
        return NONE;
    struct table table = {address, (payload.end - address) / WORD, .run = 0};
    while (table.run < table.slots &&
           inventory_id(inventory, image_word(blocks->image, address + table.run * WORD)) != NONE)
        table.run++;
    vec_push(tables, table);
    return (uint32_t)tables->count - 1;
}

static void add_tables(const struct inventory *inventory, const struct blocks *blocks,
                       const vec_u64 *words, vec_table *tables)
{
    uint32_t previous = NONE;
    for (size_t i = 0; i < words->count; i++) {
        uint32_t table = add_table(inventory, blocks, tables, words->items[i]);
        uint64_t length = i + 1 < words->count ? words->items[i + 1] : 0;
        if (table != NONE && previous != NONE && table != previous && length > 0 &&
            length <= MIN(tables->items[table].run, tables->items[previous].run))
            tables->items[previous].is_keys = tables->items[table].is_values = true;
        previous = table;
        /* realloc is most often stopped as mremap returns, with the chunk and not yet the block. */
        if (words->items[i] % PAGE_BYTES == 0)
            add_table(inventory, blocks, tables, words->items[i] + 2 * WORD);
    }
}

void tables_find(const struct inventory *inventory, const struct blocks *blocks, uint64_t container,
                 vec_table *tables)
{
    AUTO_VEC vec_u64 words = {0};
    vec_each (thread, &inventory->image->threads) {
        read_variables(inventory->image, thread, &words);
        bool has_it = false;
        vec_each (word, &words)
            has_it |= *word == container;
        if (has_it)
            add_tables(inventory, blocks, &words, tables);
    }
}

void tables_of_thread(const struct inventory *inventory, const struct blocks *blocks,
                      const struct thread_registers *thread, vec_table *tables)
{
    AUTO_VEC vec_u64 words = {0};
    read_variables(inventory->image, thread, &words);
    add_tables(inventory, blocks, &words, tables);
    vec_each (word, &words) {
        const struct type *type = types_of(inventory->types, *word);
        uint64_t table = type != NULL ? table_of(inventory->python, *word, type) : 0;
        if (table != 0 && inventory_id(inventory, *word) == NONE)
            add_table(inventory, blocks, tables, table);
    }
}

uint64_t table_of(const struct python *python, uint64_t object, const struct type *type)
{
    const struct layout *layout = python->layout;
    return python_field(python, object,
                        type->family == FAMILY_LIST   ? layout->list_items
                        : type->family == FAMILY_DICT ? layout->dict_keys
                        : type->family == FAMILY_SET  ? layout->set_table
                                                      : ABSENT);
}
