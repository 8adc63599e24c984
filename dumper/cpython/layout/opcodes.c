#include "dumper/cpython/layout/opcodes.h"

/* A row that starts a version has that, and those that follow it have an opcode. */
struct row {
    uint16_t version;
    uint8_t jump_unit;
    bool null_comes_first;
    uint32_t augmenting;
    uint32_t subscripting;
    struct opcode opcode;
    uint8_t count;
    const uint8_t *numbers;
};

/* The table leaves out the prefix of these. */
enum {
    ENDS = FLOW_ENDS,
    SKIPS = FLOW_SKIPS,
    GOES_TO = FLOW_GOES_TO,
};

static const struct row rows[] = {
#define VERSION(...) {__VA_ARGS__, .numbers = NULL},
#define OP(name, action, flow, operand, caches, effect, jump_extra, w1, w2, w4, w8, w16, ...)      \
    {.opcode =                                                                                     \
         {ACTION_##action, flow, operand, caches, effect, jump_extra, {w1, w2, w4, w8, w16}},      \
     .count = sizeof((const uint8_t[]){__VA_ARGS__}),                                              \
     .numbers = (const uint8_t[]){__VA_ARGS__}},
#include "dumper/cpython/layout/opcodes.def"
};

void opcodes_for_release(uint32_t release, struct opcodes *opcodes)
{
    *opcodes = (struct opcodes){0};
    const struct row *row = rows;
    const struct row *end = rows + COUNT_OF(rows);
    while (row < end && (row->version == 0 || row->version != release >> 16))
        row++;
    if (row == end)
        return;
    opcodes->jump_unit = row->jump_unit;
    opcodes->null_comes_first = row->null_comes_first;
    opcodes->augmenting = row->augmenting;
    opcodes->subscripting = row->subscripting;
    while (++row < end && row->version == 0)
        for (size_t i = 0; i < row->count; i++)
            opcodes->table[row->numbers[i]] = row->opcode;
}
