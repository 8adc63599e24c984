#include "dumper/discover/unsettled.h"

#include "dumper/decode/decoders.h"
#include "dumper/discover/tables.h"

/* Each thread changes one container, or a few if it calls back into Python. Many more than that
 * are a damaged heap, in which searching would take long. */
#define MOST_RESTORED 64
/* C code holds a few hundred objects in any process. */
#define NOTABLE_OBJECTS 1000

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

static bool restore_sorting(const struct unsettled_input *input, uint32_t id, vec_table *tables)
{
    vec_sort(tables, compare_tables);
    if (tables->count == 0 || tables->items[0].run == 0)
        return false;
    const struct table *items = tables->items;
    const struct table *end = items + tables->count;
    start_decoding(input, id);
    decode_list_table(input->decoding, items->address, items->run);
    uint64_t missing = adopt(input, id);
    uint64_t length = items->run;
    for (const struct table *other = items + 1; other < end; other++)
        if (other->is_keys)
            adopt_keys(input, id, other);
    for (const struct table *other = items + 1; other < end; other++) {
        /* Keys that are being released afterwards start with freed ones. */
        if (other->is_keys || (other->run == 0 && other->slots < length - missing))
            continue;
        missing = adopt_merging(input, id, other, missing);
        adopt_keys(input, id, other);
    }
    input->heap->length[id] = length - missing; /* the rest were stale, in its spare room */
    count_table(input, id, items);
    return tables->count == 1 || compare_tables(items, items + 1) != 0;
}

static bool many_are_unexplained(const struct unsettled_input *input)
{
    uint64_t count = 0;
    for (uint32_t id = 0; id < input->heap->count; id++)
        count += input->surplus[id] > 0;
    return count >= NOTABLE_OBJECTS;
}

void unsettled_restore(struct unsettled_input input, const vec_u32 *containers)
{
    bool is_notable = containers->count > 0 && many_are_unexplained(&input);
    bool is_sure = containers->count <= MOST_RESTORED;
    size_t sorts = 0;
    for (size_t i = 0; i < MIN(containers->count, MOST_RESTORED); i++) {
        uint32_t id = containers->items[i];
        uint64_t container = input.heap->address[id];
        decode_object(input.decoding, container, inventory_type(input.inventory, input.heap, id));
        uint64_t count = input.decoding->unsettled;
        AUTO_VEC vec_table tables = {0};
        tables_find(input.inventory, input.blocks, container, &tables);
        if (count == UNKNOWN_COUNT) /* two sorts can be given each other's arrays */
            is_sure &= restore_sorting(&input, id, &tables) && ++sorts == 1;
        else
            is_sure &= restore_moving(&input, id, count, &tables) || count < NOTABLE_OBJECTS;
    }
    if (!is_sure && is_notable)
        facts_note_partial(&input.heap->facts,
                           "The process was copied while it sorted or resized a container, whose "
                           "items may be shown as held by C code or by another container.");
}

static uint64_t count_unexplained(const struct unsettled_input *input, const struct table *table)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < table->slots; i++) {
        uint32_t id = inventory_id(input->inventory,
                                   image_word(input->inventory->image, table->address + i * WORD));
        count += id != NONE && input->surplus[id] > 0;
    }
    return count;
}

static bool may_run_python(const struct unsettled_input *input, pid_t id)
{
    vec_each (thread, &input->heap->threads)
        if (thread->native_id == (uint64_t)id)
            return thread->has_gil || input->decoding->layout->free_threaded;
    return false;
}

void unsettled_note_emptying(struct unsettled_input input)
{
    if (!many_are_unexplained(&input))
        return;
    uint64_t most = 0;
    vec_each (thread, &input.inventory->image->threads) {
        AUTO_VEC vec_table tables = {0};
        if (may_run_python(&input, thread->id))
            tables_of_thread(input.inventory, input.blocks, thread, &tables);
        vec_each (table, &tables)
            most = MAX(most, count_unexplained(&input, table));
    }
    if (most >= NOTABLE_OBJECTS)
        facts_note_partial(&input.heap->facts,
                           "The process was copied while it emptied a container, so %s objects "
                           "are shown as held by C code.",
                           format_count((int64_t)most).text);
}
