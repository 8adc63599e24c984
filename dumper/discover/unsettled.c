#include "dumper/discover/unsettled.h"

#include "dumper/decode/decoders.h"
#include "dumper/discover/tables.h"

/* Each thread changes one container, or a few if it calls back into Python. Many more than that
 * are a damaged heap, in which searching would take long. */
#define MOST_RESTORED 16
/* Other arrays of references that a thread has, such as a call's arguments, are shorter. */
#define CONVINCING_RUN 64

/* Adds the references of the decoding whose targets' counts have room for them. Returns how many
 * others there are to objects that have a count. */
static uint64_t adopt(const struct unsettled_input *input, uint32_t id)
{
    uint64_t refused = 0;
    vec_each (reference, &input->decoding->references) {
        uint32_t target = inventory_id(input->inventory, reference->target);
        if (target == NONE || (input->heap->flags[target] & OBJECT_IMMORTAL))
            continue;
        if (input->surplus[target] <= 0) {
            refused++;
            continue;
        }
        input->surplus[target]--;
        vec_push(input->guessed,
                 (struct added_edge){id, target, reference->label,
                                     edge_form(EDGE_GUESSED, label_form_of(reference->form))});
    }
    return refused;
}

static void start_decoding(const struct unsettled_input *input, uint32_t id)
{
    decoding_reset(input->decoding, input->heap->address[id],
                   inventory_type(input->inventory, input->heap, id));
}

static void count_table(const struct unsettled_input *input, uint32_t id, const struct table *table)
{
    input->heap->size[id] += table->slots * WORD;
    address_set_add(&input->inventory->owned, table->address);
}

/* The old table of a set or dict, or the new one of a list, has just the expected entries. */
static bool restore_moving(const struct unsettled_input *input, uint32_t id, uint64_t count,
                           const vec_table *tables)
{
    struct decoding *decoding = input->decoding;
    enum type_family family = inventory_type(input->inventory, input->heap, id)->family;
    vec_each (table, tables) {
        start_decoding(input, id);
        uint64_t entries = MAX(table->slots * WORD / SET_ENTRY, 1);
        if (family == FAMILY_DICT)
            decode_dict_table(decoding, table->address, 0);
        else if (family == FAMILY_SET)
            decode_set_table(decoding, table->address,
                             (uint64_t)1 << (63 - __builtin_clzll(entries)));
        else if (table->run >= count)
            decode_list_table(decoding, table->address, count);
        if (decoding->length != count)
            continue;
        adopt(input, id);
        input->heap->length[id] = count;
        if (family == FAMILY_LIST)
            count_table(input, id, table);
        return true;
    }
    return false;
}

/* The likeliest to be the list's own array first. It is the one with room to spare, if any is. */
static int compare_tables(const void *left, const void *right)
{
    const struct table *a = left;
    const struct table *b = right;
    if (a->is_values != b->is_values)
        return COMPARE(b->is_values, a->is_values);
    return a->run != b->run ? COMPARE(b->run, a->run) : COMPARE(b->slots, a->slots);
}

/* A key that is also an attribute of its item stays that item's. */
static void adopt_keys(const struct unsettled_input *input, uint32_t id, const struct table *table)
{
    start_decoding(input, id);
    for (uint64_t i = 0; i < table->slots; i++) {
        uint64_t key = image_word(input->inventory->image, table->address + i * WORD);
        uint32_t target = inventory_id(input->inventory, key);
        if (target == NONE || input->surplus[target] <= 0)
            continue;
        if ((uint32_t)input->surplus[target] < input->heap->refcount[target])
            input->surplus[target]--;
        else
            refer_named(input->decoding, key, EDGE_GUESSED, "*sort key");
    }
    adopt(input, id);
}

/* A merge keeps part of a run in another array, after its keys. Until those items are put back, the
 * list's array has as many others twice. Returns how many are still to be found. */
static uint64_t adopt_merging(const struct unsettled_input *input, uint32_t id,
                              const struct table *table, uint64_t missing)
{
    start_decoding(input, id);
    for (uint64_t i = table->slots; i-- > 0 && missing > 0;) {
        uint64_t item = image_word(input->inventory->image, table->address + i * WORD);
        uint32_t target = inventory_id(input->inventory, item);
        if (target != NONE && input->surplus[target] > 0) {
            refer(input->decoding, item, EDGE_GUESSED, LABEL_INDEX, (uint32_t)i);
            missing--;
        }
    }
    return missing + adopt(input, id);
}

/* Drops the tables that can't be a sort's: it has a reference to each of its items and keys, and
 * frees the keys from the first. */
static void keep_candidates(const struct unsettled_input *input, vec_table *tables)
{
    size_t kept = 0;
    vec_each (table, tables) {
        uint32_t first =
            inventory_id(input->inventory, image_word(input->inventory->image, table->address));
        if (table->slots >= CONVINCING_RUN ||
            (first != NONE &&
             (input->surplus[first] > 0 || (input->heap->flags[first] & OBJECT_IMMORTAL))))
            tables->items[kept++] = *table;
    }
    tables->count = kept;
}

static bool first_is_the_lists(const vec_table *sorted)
{
    const struct table *first = sorted->items;
    if (sorted->count == 0 || first->run == 0)
        return false;
    return sorted->count == 1 || first->is_values ||
           (first->run >= CONVINCING_RUN && compare_tables(first, first + 1) != 0);
}

/* Pointers in a list's spare room are stale. A count tells them from items, if there is one. */
static bool ends_with_immortal(const struct unsettled_input *input, const struct table *table)
{
    uint64_t last = image_word(input->inventory->image, table->address + (table->run - 1) * WORD);
    return (input->heap->flags[inventory_id(input->inventory, last)] & OBJECT_IMMORTAL) != 0;
}

static bool restore_sorting(const struct unsettled_input *input, uint32_t id, vec_table *tables)
{
    input->heap->length[id] = NO_LENGTH;
    keep_candidates(input, tables);
    vec_sort(tables, compare_tables);
    if (!first_is_the_lists(tables))
        return false;
    const struct table *items = tables->items;
    const struct table *end = items + tables->count;
    start_decoding(input, id);
    decode_list_table(input->decoding, items->address, items->run);
    uint64_t missing = adopt(input, id);
    for (const struct table *other = items + 1; other < end; other++)
        if (other->is_keys)
            adopt_keys(input, id, other);
    for (const struct table *other = items + 1; other < end; other++) {
        /* Keys that are being released afterwards start with freed ones. */
        if (other->is_keys || other->slots < CONVINCING_RUN ||
            (other->run == 0 && other->slots < items->run - missing))
            continue;
        missing = adopt_merging(input, id, other, missing);
        adopt_keys(input, id, other);
    }
    if (!ends_with_immortal(input, items))
        input->heap->length[id] = items->run - missing;
    count_table(input, id, items);
    return true;
}

bool unsettled_restore(struct unsettled_input input, const vec_u32 *containers)
{
    bool is_whole = containers->count <= MOST_RESTORED;
    size_t sorts = 0;
    vec_each (id, containers) {
        const struct type *type = inventory_type(input.inventory, input.heap, *id);
        sorts += type->family == FAMILY_LIST && input.heap->length[*id] == 0;
    }
    for (size_t i = 0; i < MIN(containers->count, MOST_RESTORED); i++) {
        uint32_t id = containers->items[i];
        uint64_t container = input.heap->address[id];
        decode_object(input.decoding, container, inventory_type(input.inventory, input.heap, id));
        uint64_t count = input.decoding->unsettled;
        AUTO_VEC vec_table tables = {0};
        /* Two sorts could be given each other's arrays. */
        if (count != UNKNOWN_COUNT || sorts == 1)
            tables_find(input.inventory, input.blocks, container, &tables);
        is_whole &= count == UNKNOWN_COUNT ? restore_sorting(&input, id, &tables)
                                           : restore_moving(&input, id, count, &tables);
    }
    return is_whole;
}
