/* tuple, list and set. */
#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

/* A short tuple is a record, whose positions mean something. */
#define MAX_FIELDS 8
#define BEING_SORTED UINT64_MAX
#define SET_SMALL_ENTRIES 8
#define DELETED_HASH UINT64_MAX

static bool refer_items(struct decoding *decoding, uint64_t address, uint64_t count,
                        enum label_form form)
{
    const uint8_t *items = python_array(decoding->python, address, count, WORD);
    decoding->length = items != NULL ? count : 0;
    for (uint64_t i = 0; i < decoding->length; i++)
        refer(decoding, load_word(items + i * WORD), EDGE_STRONG, form, (uint32_t)i);
    return items != NULL;
}

/* A closure's cells take the names of their variables, which are the code's last. */
static void name_cells(struct decoding *decoding, uint64_t code)
{
    const struct python *python = decoding->python;
    struct variables variables = code_variables(python, code);
    if (variables.count < decoding->length)
        return;
    decoding->detail = labels_code(decoding->labels, code, code_first_line(python, code));
    vec_each (reference, &decoding->references) {
        uint64_t slot = variables.count - decoding->length + reference->label;
        uint32_t name = labels_variable(decoding->labels, variables_name(python, &variables, slot));
        if (name == 0)
            continue;
        reference->label = name;
        reference->form = edge_form(EDGE_STRONG, LABEL_LOCAL);
    }
}

void decode_tuple(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t count = object_length(python, decoding->object);
    refer_items(decoding, decoding->object + decoding->layout->tuple_items, count,
                count <= MAX_FIELDS ? LABEL_FIELD : LABEL_INDEX);
    if (decoding->labels != NULL && address_set_has(&decoding->catalog->special, decoding->object))
        name_cells(decoding, address_map_get(&decoding->catalog->closure_codes, decoding->object));
}

bool decode_list_table(struct decoding *decoding, uint64_t table, uint64_t count)
{
    return refer_items(decoding, table, count, LABEL_INDEX);
}

void decode_list(struct decoding *decoding)
{
    uint64_t items = decode_field(decoding, decoding->layout->list_items);
    uint64_t count = object_length(decoding->python, decoding->object);
    uint64_t allocated = decode_field(decoding, decoding->layout->list_allocated);
    bool is_readable = decode_list_table(decoding, items, count);
    decode_expect_length(decoding, allocated == BEING_SORTED ? UNKNOWN_COUNT : count);
    if (!is_readable || allocated < count || allocated > UINT64_MAX / WORD)
        return;
    decode_block(decoding, items, allocated * WORD);
    /* Appending leaves an eighth and a few to spare, by design. */
    if (allocated > count + count / 8 + 8)
        decoding->spare = (allocated - count) * WORD;
}

bool decode_set_table(struct decoding *decoding, uint64_t table, uint64_t slots)
{
    const uint8_t *entries = python_array(decoding->python, table, slots, SET_ENTRY);
    for (uint64_t i = 0; entries != NULL && i < slots; i++)
        if (load_word(entries + i * SET_ENTRY + WORD) != DELETED_HASH)
            refer(decoding, load_word(entries + i * SET_ENTRY), EDGE_STRONG, LABEL_DATA_KEY, 0);
    decoding->length = decoding->references.count;
    return entries != NULL;
}

void decode_set(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    uint64_t table = decode_field(decoding, layout->set_table);
    uint64_t slots = decode_field(decoding, layout->set_mask) + 1;
    bool is_readable = decode_set_table(decoding, table, slots);
    decode_expect_length(decoding, decode_field(decoding, layout->set_used));
    if (!is_readable || table == decoding->object + layout->set_small_table)
        return;
    decode_block(decoding, table, slots * SET_ENTRY);
    /* Growing makes a table up to eight times as large as its contents. A copy has two to four. */
    if (slots > 8 * MAX(decoding->length, SET_SMALL_ENTRIES))
        decoding->spare = (slots - 4 * decoding->length) * SET_ENTRY;
}
