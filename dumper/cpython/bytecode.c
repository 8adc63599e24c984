#include "dumper/cpython/bytecode.h"

struct bytecode bytecode_open(const struct python *python, const struct opcodes *opcodes,
                              uint64_t code)
{
    const struct layout *layout = python->layout;
    bool is_inline = layout->code_instructions != ABSENT;
    uint64_t owner = is_inline ? code : python_word(python, code + layout->code_bytes);
    uint64_t length = object_length(python, owner) * (is_inline ? CODE_UNIT : 1);
    const uint8_t *bytes = python_bytes(
        python, owner + (is_inline ? layout->code_instructions : layout->bytes_data), length);
    bool fits = bytes != NULL && length <= BYTECODE_MAX_BYTES;
    return (struct bytecode){
        python, opcodes, code, bytes, fits ? (uint32_t)length : 0, 0, code_lines(python, code)};
}

/* An array of sys.monitoring's, with an entry for each code unit. */
static uint64_t monitoring_array(const struct bytecode *bytecode, int64_t field)
{
    const struct python *python = bytecode->python;
    return python_field(
        python, python_field(python, bytecode->code, python->layout->code_monitoring), field);
}

/* Each entry starts with the opcode. Later patch releases put the entries' width before them. In
 * earlier ones that byte is the opcode of a code's prologue, which has no events, and so is 0. */
static uint8_t opcode_under_line(const struct bytecode *bytecode, uint64_t unit)
{
    uint64_t lines = monitoring_array(bytecode, bytecode->python->layout->monitoring_lines);
    uint8_t width = python_u8(bytecode->python, lines);
    return python_u8(bytecode->python, width != 0 ? lines + 1 + unit * width : lines + unit * 2);
}

/* The opcode at `next`, and its byte of the argument. */
static const struct opcode *read_original(const struct bytecode *bytecode, uint8_t *argument)
{
    const struct python *python = bytecode->python;
    const struct layout *layout = python->layout;
    const struct opcode *table = bytecode->opcodes->table;
    uint64_t unit = bytecode->next / CODE_UNIT;
    uint8_t number = bytecode->bytes[bytecode->next];
    *argument = bytecode->bytes[bytecode->next + 1];
    if (table[number].action == ACTION_EXECUTOR) {
        uint64_t executors = python_field(python, bytecode->code, layout->code_executors);
        uint64_t executor =
            python_word(python, executors + layout->executors_items + *argument * WORD);
        number = python_u8(python, executor + layout->executor_instruction);
        *argument = python_u8(python, executor + layout->executor_instruction + 1);
    }
    if (table[number].action == ACTION_WATCH_LINE)
        number = opcode_under_line(bytecode, unit);
    if (table[number].action == ACTION_WATCH_INSTRUCTION)
        number = python_u8(python, monitoring_array(bytecode, layout->monitoring_opcodes) + unit);
    return &table[number];
}

static enum opcode_action action_of(const struct opcodes *opcodes, const struct opcode *opcode,
                                    uint32_t argument)
{
    if (opcode->action != ACTION_OPERATOR)
        return (enum opcode_action)opcode->action;
    uint32_t bit = argument < 32 ? 1U << argument : 0;
    return opcodes->augmenting & bit     ? ACTION_AUGMENT
           : opcodes->subscripting & bit ? ACTION_LOAD_ITEM
                                         : ACTION_COMPUTE;
}

static int64_t effect_of(const struct opcode *opcode, uint32_t argument)
{
    int64_t effect = (int64_t)opcode->effect;
    for (int bit = 0; bit < OPCODE_WEIGHTS - 1; bit++)
        effect += (int64_t)(argument >> bit & 1) * opcode->weights[bit];
    return effect +
           (int64_t)(argument >> (OPCODE_WEIGHTS - 1)) * opcode->weights[OPCODE_WEIGHTS - 1];
}

/* For the instruction that ends at `next`. */
static uint32_t target_of(const struct bytecode *bytecode, const struct opcode *opcode,
                          uint32_t argument)
{
    if ((opcode->flow & (FLOW_SKIPS | FLOW_GOES_TO)) == 0)
        return NONE;
    uint64_t target = (uint64_t)argument * bytecode->opcodes->jump_unit +
                      (opcode->flow & FLOW_SKIPS ? bytecode->next : 0);
    return target >= bytecode->next && target < bytecode->length ? (uint32_t)target : NONE;
}

bool bytecode_next(struct bytecode *bytecode, struct instruction *instruction)
{
    uint32_t offset = bytecode->next;
    uint32_t argument = 0;
    const struct opcode *opcode;
    do {
        if (bytecode->next + CODE_UNIT > bytecode->length)
            return false;
        uint8_t low;
        opcode = read_original(bytecode, &low);
        argument = argument << 8 | low;
        bytecode->next += CODE_UNIT * (1U + opcode->caches);
    } while (opcode->action == ACTION_EXTEND);
    enum opcode_action action = action_of(bytecode->opcodes, opcode, argument);
    int64_t effect = effect_of(opcode, argument);
    *instruction = (struct instruction){
        .action = action,
        .offset = offset,
        .line = line_cursor_advance(&bytecode->lines, offset),
        .argument = argument,
        .operand = opcode->operand,
        .effect = effect,
        .ends = (opcode->flow & FLOW_ENDS) != 0,
        .target = target_of(bytecode, opcode, argument),
        .jump_effect = effect + opcode->jump_extra,
    };
    return action != ACTION_UNKNOWN && action < ACTION_OPERATOR;
}
