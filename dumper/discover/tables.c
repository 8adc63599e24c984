#include "dumper/discover/tables.h"

#include "dumper/discover/census.h"
#include "dumper/discover/stacks.h"

#define MOST_STACK_BYTES (8 * MIB)
#define MOST_BYTES_OF_ALL_STACKS (256 * MIB)
/* A table starts a block, or follows the debug allocator's prefixes and a count. */
#define TABLE_REACH (2 * DEBUG_PREFIX + WORD)

struct search {
    const struct inventory *inventory;
    const struct blocks *blocks;
    vec_table *tables;
    struct map by_address;
    vec_u64 words;        /* one thread's registers and stack */
    struct map arguments; /* by first item: the length of a tuple that the thread points to */
};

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

/* A call with a tuple of arguments copies them to an array, after a slot or two for `self`. */
static bool has_arguments(const struct search *search, const struct table *table)
{
    for (uint64_t i = 0; i < MIN(table->slots, 3); i++) {
        uint64_t item = image_word(search->blocks->image, table->address + i * WORD);
        uint32_t length = map_get(&search->arguments, item);
        if (length != NONE && length <= table->slots - i && table->slots / 8 <= length)
            return true;
    }
    return false;
}

/* Returns its index, or NONE if there is no table at the address. */
static uint32_t add_table(struct search *search, uint64_t address)
{
    const struct blocks *blocks = search->blocks;
    uint64_t block = address_set_at_or_before(&blocks->starts, address, TABLE_REACH);
    if (block == 0 || census_is_accounted(search->inventory, blocks, block))
        return NONE;
    struct range payload = census_payload(blocks, block);
    bool follows_count =
        search->inventory->python->layout->free_threaded && address == payload.start + WORD;
    if ((address != payload.start && !follows_count) || address >= payload.end)
        return NONE;
    struct table table = {address, (payload.end - address) / WORD, .run = 0};
    if (map_get(&search->by_address, address) != NONE || has_arguments(search, &table))
        return map_get(&search->by_address, address);
    while (table.run < table.slots &&
           inventory_id(search->inventory, image_word(blocks->image, address + table.run * WORD)) !=
               NONE)
        table.run++;
    vec_push(search->tables, table);
    return *map_entry(&search->by_address, address) = (uint32_t)search->tables->count - 1;
}

static void add_tables(struct search *search)
{
    const vec_u64 *words = &search->words;
    uint32_t previous = NONE;
    for (size_t i = 0; i < words->count; i++) {
        uint32_t table = add_table(search, words->items[i]);
        struct table *all = search->tables->items;
        uint64_t length = i + 1 < words->count ? words->items[i + 1] : 0;
        if (table != NONE && previous != NONE && table != previous && length > 0 &&
            length <= MIN(all[table].run, all[previous].run))
            all[previous].is_keys = all[table].is_values = true;
        previous = table;
        /* realloc is most often stopped as mremap returns, with the chunk and not yet the block. */
        if (words->items[i] % PAGE_BYTES == 0)
            add_table(search, words->items[i] + 2 * WORD);
    }
}

static void look_at_objects(struct search *search, bool with_dying)
{
    const struct inventory *inventory = search->inventory;
    const struct python *python = inventory->python;
    vec_each (word, &search->words) {
        const struct type *type = types_of(inventory->types, *word);
        bool is_live = inventory_id(inventory, *word) != NONE;
        if (type == NULL)
            continue;
        if (is_live && type->family == FAMILY_TUPLE && tuple_length(python, *word) > 0)
            *map_entry(&search->arguments, tuple_item(python, *word, 0)) =
                (uint32_t)MIN(tuple_length(python, *word), INT32_MAX);
        else if (!is_live && with_dying)
            add_table(search, table_of(python, *word, type));
    }
}

void tables_find(const struct inventory *inventory, const struct blocks *blocks, uint64_t container,
                 vec_table *tables)
{
    struct search search = {inventory, blocks, tables, .by_address.budget = blocks->image->budget};
    uint64_t bytes = 0;
    vec_each (thread, &inventory->image->threads) {
        if (bytes > MOST_BYTES_OF_ALL_STACKS)
            break;
        read_variables(inventory->image, thread, &search.words);
        bytes += search.words.count * WORD;
        bool is_wanted = container == 0;
        vec_each (word, &search.words)
            is_wanted |= *word == container;
        if (!is_wanted)
            continue;
        look_at_objects(&search, container == 0);
        add_tables(&search);
        map_free(&search.arguments);
    }
    map_free(&search.by_address);
    vec_free(&search.words);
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
