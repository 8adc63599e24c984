/* Follows x86-64 code with formulas in place of the registers' values. Capstone decodes it. */
#include "dumper/arch/machine_code.h"

#include <capstone.h>

#include "common/memory.h"

#define LONGEST_INSTRUCTION 15
#define MOST_STEPS 48
/* Compilers put at most so many branches on other things between a load and its test. */
#define MOST_OTHER_BRANCHES 2
#define MOST_STORES 16

/* In the order of the kernel's pt_regs, each with its narrower parts. */
static const uint16_t register_names[][5] = {
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    [19] = {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
};

enum {
    SECOND_ARGUMENT = 13,
    FIRST_ARGUMENT = 14,
    STACK_POINTER = 19,
    REGISTERS = COUNT_OF(register_names),
};

struct decoder {
    const struct machine_code *code;
    csh handle;
    cs_insn *instruction; /* the latest */
};

/* One way through the code. */
struct walker {
    uint64_t place;
    struct formula values[REGISTERS];
    struct {
        struct formula address;
        struct formula value;
    } stores[MOST_STORES];
    unsigned store_count;
    uint32_t holding; /* a bit for each register that has the word */
    bool flags_tell;  /* whether the word equals something, at first 0 */
};

static const struct formula unknown = {.kind = FORMULA_UNKNOWN};

static struct decoder decoder_open(const struct machine_code *code)
{
    struct decoder decoder = {.code = code};
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle) != CS_ERR_OK ||
        cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON) != CS_ERR_OK ||
        (decoder.instruction = cs_malloc(decoder.handle)) == NULL)
        memory_exhausted();
    return decoder;
}

static void decoder_close(struct decoder *decoder)
{
    cs_free(decoder->instruction, 1);
    cs_close(&decoder->handle);
}

/* Decodes the instruction at *place, and moves that on. */
static bool decode(struct decoder *decoder, uint64_t *place)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    const uint8_t *at = bytes;
    size_t length = sizeof bytes;
    return decoder->code->read(decoder->code->context, *place, bytes, length) &&
           cs_disasm_iter(decoder->handle, &at, &length, place, decoder->instruction);
}

static const cs_x86_op *operand(const struct decoder *decoder, int number)
{
    return &decoder->instruction->detail->x86.operands[number];
}

/* REGISTERS for any other than the general ones. */
static unsigned index_of(unsigned name)
{
    for (unsigned i = 0; i < REGISTERS && name != X86_REG_INVALID; i++)
        for (size_t part = 0; part < COUNT_OF(register_names[i]); part++)
            if (register_names[i][part] == name)
                return i;
    return REGISTERS;
}

static unsigned register_of(const cs_x86_op *of)
{
    return of->type == X86_OP_REG ? index_of(of->reg) : REGISTERS;
}

static struct formula constant(uint64_t value)
{
    return (struct formula){FORMULA_CONSTANT, .offset = value};
}

static struct formula plus(struct formula formula, uint64_t more)
{
    *(formula.is_loaded ? &formula.addend : &formula.offset) += more;
    return formula;
}

static struct walker walker_at(uint64_t place)
{
    struct walker walker = {.place = place};
    for (unsigned i = 0; i < REGISTERS; i++)
        walker.values[i] = (struct formula){FORMULA_REGISTER, .index = i};
    return walker;
}

/* The walker is already past the instruction, as the processor is when it adds to rip. */
static struct formula address_of(const struct walker *walker, const cs_x86_op *of)
{
    if (of->type != X86_OP_MEM || of->mem.segment != X86_REG_INVALID ||
        of->mem.index != X86_REG_INVALID)
        return unknown;
    unsigned base = index_of(of->mem.base);
    return plus(base < REGISTERS              ? walker->values[base]
                : of->mem.base == X86_REG_RIP ? constant(walker->place)
                                              : constant(0),
                (uint64_t)of->mem.disp);
}

static void store(struct walker *walker, struct formula address, struct formula value)
{
    if (walker->store_count == MOST_STORES)
        return;
    walker->stores[walker->store_count].address = address;
    walker->stores[walker->store_count++].value = value;
}

static struct formula load(const struct decoder *decoder, const struct walker *walker,
                           struct formula address)
{
    if (address.kind == FORMULA_UNKNOWN || address.is_loaded)
        return unknown;
    for (unsigned i = walker->store_count; i-- > 0;) {
        const struct formula *stored = &walker->stores[i].address;
        if (stored->kind == address.kind && !stored->is_loaded && stored->index == address.index &&
            stored->offset == address.offset)
            return walker->stores[i].value;
    }
    uint64_t word;
    if (address.kind == FORMULA_CONSTANT) /* an entry of the global offset table */
        return decoder->code->read(decoder->code->context, address.offset, &word, sizeof word)
                   ? constant(word)
                   : unknown;
    address.is_loaded = true;
    return address;
}

/* What the instruction leaves in its first operand. */
static struct formula result_of(const struct decoder *decoder, const struct walker *walker)
{
    const cs_x86_op *to = operand(decoder, 0);
    const cs_x86_op *from = operand(decoder, 1);
    const unsigned id = decoder->instruction->id;
    const bool moves = id == X86_INS_MOV || id == X86_INS_MOVABS;
    if (to->size < sizeof(uint32_t))
        return unknown;
    if (moves && from->type == X86_OP_IMM)
        return constant((uint64_t)from->imm);
    if (id == X86_INS_XOR && register_of(to) < REGISTERS && register_of(to) == register_of(from))
        return constant(0);
    if (moves && register_of(from) < REGISTERS)
        return walker->values[register_of(from)];
    if (to->size < WORD)
        return unknown;
    if (moves)
        return load(decoder, walker, address_of(walker, from));
    if (id == X86_INS_LEA)
        return address_of(walker, from);
    if ((id == X86_INS_ADD || id == X86_INS_SUB) && register_of(to) < REGISTERS &&
        from->type == X86_OP_IMM)
        return plus(walker->values[register_of(to)],
                    (uint64_t)(id == X86_INS_ADD ? from->imm : -from->imm));
    return unknown;
}

static bool is_comparison(const struct decoder *decoder)
{
    return decoder->instruction->id == X86_INS_CMP || decoder->instruction->id == X86_INS_TEST;
}

/* For any instruction but a jump or a call. */
static void apply(const struct decoder *decoder, struct walker *walker)
{
    const cs_x86 *detail = &decoder->instruction->detail->x86;
    const bool has_two = detail->op_count == 2;
    const unsigned to = has_two ? register_of(operand(decoder, 0)) : REGISTERS;
    const unsigned from = has_two ? register_of(operand(decoder, 1)) : REGISTERS;
    if (is_comparison(decoder)) {
        walker->flags_tell = (walker->holding >> to | walker->holding >> from) & 1;
        return;
    }
    if (decoder->instruction->id == X86_INS_PUSH) {
        walker->values[STACK_POINTER] = plus(walker->values[STACK_POINTER], -WORD);
        store(walker, walker->values[STACK_POINTER], unknown);
        return;
    }
    const struct formula result = has_two ? result_of(decoder, walker) : unknown;
    const bool passes_word = decoder->instruction->id == X86_INS_MOV && walker->holding >> from & 1;
    if (has_two && operand(decoder, 0)->type == X86_OP_MEM)
        store(walker, address_of(walker, operand(decoder, 0)), result);
    cs_regs read, written;
    uint8_t read_count, written_count = 0;
    cs_regs_access(decoder->handle, decoder->instruction, read, &read_count, written,
                   &written_count);
    for (unsigned i = 0; i < written_count; i++) {
        unsigned index = index_of(written[i]);
        walker->flags_tell &= written[i] != X86_REG_EFLAGS;
        if (index == REGISTERS)
            continue;
        walker->values[index] = index == to ? result : unknown;
        walker->holding = (walker->holding & ~(1U << index)) | (uint32_t)passes_word << index;
    }
}

enum step {
    STEP_PLAIN,
    STEP_BRANCH, /* to the first operand, on a condition */
    STEP_CALL,   /* or a jump through a pointer, which is how a function ends with one */
    STEP_END,
};

static enum step take_step(struct decoder *decoder, struct walker *walker)
{
    if (!decode(decoder, &walker->place))
        return STEP_END;
    const cs_insn *instruction = decoder->instruction;
    const bool jumps = cs_insn_group(decoder->handle, instruction, CS_GRP_JUMP);
    if (instruction->id == X86_INS_CALL || (jumps && operand(decoder, 0)->type != X86_OP_IMM))
        return STEP_CALL;
    if (instruction->id == X86_INS_RET || instruction->id == X86_INS_UD2)
        return STEP_END;
    if (instruction->id == X86_INS_JMP)
        walker->place = (uint64_t)operand(decoder, 0)->imm;
    else if (jumps)
        return STEP_BRANCH;
    else
        apply(decoder, walker);
    return STEP_PLAIN;
}

/* The operand that an instruction reads the word through, if it is one that can. */
static const cs_x86_op *find_read(const struct decoder *decoder)
{
    if (is_comparison(decoder))
        return operand(decoder, operand(decoder, 0)->type != X86_OP_MEM);
    return decoder->instruction->id == X86_INS_MOV && register_of(operand(decoder, 0)) < REGISTERS
               ? operand(decoder, 1)
               : NULL;
}

uint64_t machine_code_first_read(const struct machine_code *code, uint64_t function, uint64_t start,
                                 uint64_t end)
{
    CLEANUP(decoder_close) struct decoder decoder = decoder_open(code);
    struct walker walker = walker_at(function);
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        struct walker before = walker;
        const enum step step = take_step(&decoder, &walker);
        if (step == STEP_CALL && operand(&decoder, 0)->type == X86_OP_IMM)
            walker.place =
                (uint64_t)operand(&decoder, 0)->imm; /* in a build that inlines nothing */
        else if (step != STEP_PLAIN)
            break;
        before.place = walker.place;
        const cs_x86_op *read = find_read(&decoder);
        struct formula address = read != NULL ? address_of(&before, read) : unknown;
        if (address.kind == FORMULA_CONSTANT && address.offset >= start && address.offset < end)
            return address.offset;
    }
    return 0;
}

/* Code can't be decoded backwards, so each length is tried. Two can fit, if the byte before the
 * instruction looks like a prefix; only the right one's register is tested afterwards. */
static void find_what_has_word(struct decoder *decoder, const struct machine_state *state,
                               uint64_t word, struct walker *walker)
{
    for (uint64_t length = 2; length <= LONGEST_INSTRUCTION; length++) {
        uint64_t place = state->place - length;
        const cs_x86_op *read =
            decode(decoder, &place) && place == state->place ? find_read(decoder) : NULL;
        if (read == NULL || read->type != X86_OP_MEM)
            continue;
        const unsigned to = is_comparison(decoder) ? REGISTERS : register_of(operand(decoder, 0));
        const struct formula formula = address_of(walker, read);
        const bool has_lost_base = formula.kind == FORMULA_REGISTER && formula.index == to;
        uint64_t address;
        if (!has_lost_base &&
            !(machine_code_evaluate(&formula, state, &address) && address == word))
            continue;
        if (to == REGISTERS)
            walker->flags_tell = true;
        else if (state->registers[to] == 0)
            walker->holding |= 1U << to;
    }
}

static enum step walk_to_branch(struct decoder *decoder, struct walker *walker)
{
    enum step step = STEP_PLAIN;
    for (int steps = 0; steps < MOST_STEPS && step == STEP_PLAIN; steps++)
        step = take_step(decoder, walker);
    return step;
}

/* At a branch on the word, moves the walker to where it goes if that is not equal. */
static bool take_unequal_way(const struct decoder *decoder, struct walker *walker)
{
    const unsigned id = decoder->instruction->id;
    if (!walker->flags_tell || (id != X86_INS_JE && id != X86_INS_JNE))
        return false;
    walker->place = id == X86_INS_JNE ? (uint64_t)operand(decoder, 0)->imm : walker->place;
    return true;
}

/* With a profile, a compiler also compares the word with the function that it is most often, to
 * call that directly. */
static bool walk_past_guard(struct decoder *decoder, struct walker *walker)
{
    enum step step = walk_to_branch(decoder, walker);
    if (step == STEP_BRANCH && take_unequal_way(decoder, walker))
        step = walk_to_branch(decoder, walker);
    return step == STEP_CALL;
}

/* Leaves the walker at the guarded call. Of a branch on something else, both ways are tried. */
static bool walk_to_call(struct decoder *decoder, struct walker *walker)
{
    struct walker others[MOST_OTHER_BRANCHES];
    for (int count = 0, branches = 0;;) {
        if (walk_to_branch(decoder, walker) == STEP_BRANCH) {
            if (take_unequal_way(decoder, walker))
                return walk_past_guard(decoder, walker);
            if (branches++ < MOST_OTHER_BRANCHES) {
                others[count] = *walker;
                others[count++].place = (uint64_t)operand(decoder, 0)->imm;
                continue;
            }
        }
        if (count == 0)
            return false;
        *walker = others[--count];
    }
}

bool machine_code_follow_guard(const struct machine_code *code, const struct machine_state *state,
                               uint64_t word, struct formula arguments[2])
{
    CLEANUP(decoder_close) struct decoder decoder = decoder_open(code);
    struct walker walker = walker_at(state->place);
    find_what_has_word(&decoder, state, word, &walker);
    if (!walk_to_call(&decoder, &walker))
        return false;
    arguments[0] = walker.values[FIRST_ARGUMENT];
    arguments[1] = walker.values[SECOND_ARGUMENT];
    return true;
}

bool machine_code_evaluate(const struct formula *formula, const struct machine_state *state,
                           uint64_t *value)
{
    *value = formula->offset;
    if (formula->kind == FORMULA_REGISTER)
        *value += state->registers[formula->index];
    if (!formula->is_loaded)
        return formula->kind != FORMULA_UNKNOWN;
    uint64_t above = *value - state->registers[STACK_POINTER];
    if (above % WORD != 0 || above / WORD >= state->stack_words)
        return false;
    *value = state->stack[above / WORD] + formula->addend;
    return true;
}
