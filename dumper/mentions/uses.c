#include "dumper/mentions/uses.h"

#include "dumper/cpython/scalars.h"
#include "dumper/mentions/terms.h"

#define MAX_SLOTS 65536

struct use_finder *uses_new_finder(const struct python *python, struct use_oracle oracle,
                                   struct expressions *table, struct budget *budget)
{
    struct use_finder *finder = NEW_ARRAY(NULL, struct use_finder, 1);
    *finder = (struct use_finder){python, oracle, table, .stack.cells.budget = budget};
    opcodes_for_release(python->layout->release, &finder->opcodes);
    return finder;
}

void uses_free_finder(struct use_finder *finder)
{
    vec_free(&finder->stack.cells);
    vec_free(&finder->stacks);
    vec_free(&finder->locals);
    memory_free(finder);
}

/* An effect above that of a plain load is for a NULL, or for a method's self. */
static void load(struct use_finder *finder, struct term term, bool with_null, bool null_first)
{
    const struct term null = {TERM_NULL, .id = NONE};
    term_note(finder, term, USE_READS, 0);
    if (with_null && null_first)
        stack_push(&finder->stack, null);
    stack_push(&finder->stack, term);
    if (with_null && !null_first)
        stack_push(&finder->stack, null);
}

/* After `rows = GROUPS[key] = []`, a local that was unknown stands for where its value went. */
static void identify(struct use_finder *finder, struct term target, struct term value)
{
    if (value.owner != 0 && target.kind == TERM_EXPRESSION &&
        !finder->table->list.items[target.id].is_unknown &&
        finder->locals.items[value.owner - 1] == finder->unknown)
        finder->locals.items[value.owner - 1] = target.id;
}

static void load_local(struct use_finder *finder, uint32_t slot)
{
    uint32_t *local = slot < finder->locals.count ? &finder->locals.items[slot] : NULL;
    if (local != NULL && *local == NONE)
        *local = term_variable(finder, slot);
    struct term term = term_of(finder, local != NULL ? *local : NONE);
    term.owner = local != NULL ? slot + 1 : 0;
    load(finder, term, false, false);
}

/* In a frame that has it, the variable is known better than a guess is. */
static void store_local(struct use_finder *finder, uint32_t slot)
{
    struct term value = stack_pop(&finder->stack);
    if (slot >= finder->locals.count)
        return;
    uint32_t own = term_variable(finder, slot);
    term_store(finder, term_of(finder, own), value);
    bool is_alias = value.kind == TERM_EXPRESSION &&
                    (own == finder->unknown || !finder->table->list.items[value.id].is_unknown);
    finder->locals.items[slot] = is_alias ? value.id : own;
    if (finder->follows_copy) {
        struct term copy = stack_pop(&finder->stack);
        copy.owner = slot + 1;
        stack_push(&finder->stack, copy);
        finder->follows_copy = false;
    }
}

/* Before 3.11 cells are counted from the last local on. */
static uint32_t slot_of_cell(const struct use_finder *finder, uint32_t argument)
{
    bool is_apart = finder->python->layout->code_cell_variables != ABSENT;
    return argument + (is_apart ? (uint32_t)finder->variables.lengths[0] : 0);
}

/* `state["rows"] = rows` is like a store to a variable. Under any other key, it adds an entry. */
static void store_item(struct use_finder *finder, const struct instruction *instruction)
{
    struct term key = stack_pop(&finder->stack);
    stack_change(&finder->stack, 1 - (int64_t)instruction->operand);
    struct term container = stack_pop(&finder->stack);
    struct term value = stack_pop(&finder->stack);
    bool is_named = term_key_name(finder, key) != 0;
    if (!is_named)
        term_note(finder, container, USE_ADDS, 0);
    struct term entry = term_item(finder, container, key);
    if (is_named || value.kind == TERM_SUM)
        term_store(finder, entry, value);
    identify(finder, entry, value);
}

/* A function of one argument, such as len, has nothing to add to it. */
static struct term call(struct use_finder *finder, const struct instruction *instruction)
{
    struct term terms[STACK_MAX_REACH];
    if (!stack_take(&finder->stack, 1 - instruction->effect, terms))
        return UNKNOWN_TERM;
    size_t count = 0;
    for (int64_t i = 0; i < 1 - instruction->effect; i++)
        if (terms[i].kind != TERM_NULL)
            terms[count++] = terms[i];
    for (size_t i = 1; count > 2 && i < count; i++)
        term_note(finder, terms[i], USE_PASSES, 0);
    if (count == 0 || terms[0].kind != TERM_EXPRESSION)
        return UNKNOWN_TERM;
    term_note(finder, terms[0], USE_CALLS, 0);
    if (finder->table->list.items[terms[0].id].kind != EXPRESSION_ATTRIBUTE)
        return UNKNOWN_TERM;
    return term_call_method(finder, terms[0], count > 1 ? terms[1] : UNKNOWN_TERM, count == 2);
}

static void rearrange(struct stack *stack, const struct instruction *instruction)
{
    struct term terms[STACK_MAX_REACH];
    uint32_t depth = instruction->operand != 0 ? instruction->operand : instruction->argument;
    if (!stack_take(stack, depth, terms))
        return;
    struct term top = terms[depth - 1];
    if (instruction->action == ACTION_SWAP)
        terms[depth - 1] = terms[0];
    else if (instruction->action == ACTION_ROTATE)
        memmove(terms + 1, terms, (depth - 1) * sizeof terms[0]);
    if (instruction->action != ACTION_COPY)
        terms[0] = top;
    for (uint32_t i = 0; i < depth; i++)
        stack_push(stack, terms[i]);
    for (uint32_t i = 0; i < depth && i < instruction->effect; i++)
        stack_push(stack, terms[i]);
}

/* For an instruction that leaves one value. */
static void replace(struct use_finder *finder, const struct instruction *instruction,
                    struct term result)
{
    stack_change(&finder->stack, instruction->effect - 1);
    stack_push(&finder->stack, result);
}

static void follow_variable(struct use_finder *finder, const struct instruction *instruction)
{
    enum opcode_action action = instruction->action;
    uint32_t slot = instruction->argument;
    if (action == ACTION_LOAD_CELL || action == ACTION_STORE_CELL)
        slot = slot_of_cell(finder, slot);
    if (action >= ACTION_LOAD_LOAD && action <= ACTION_STORE_STORE) {
        (action == ACTION_LOAD_LOAD ? load_local : store_local)(finder, slot >> 4);
        slot &= 15;
    }
    bool stores =
        action == ACTION_STORE_LOCAL || action == ACTION_STORE_CELL || action == ACTION_STORE_STORE;
    (stores ? store_local : load_local)(finder, slot);
}

static void follow_name(struct use_finder *finder, const struct instruction *instruction)
{
    struct stack *stack = &finder->stack;
    enum opcode_action action = instruction->action;
    if (action == ACTION_LOAD_GLOBAL || action == ACTION_LOAD_NAME) {
        load(finder, term_global(finder, instruction), instruction->effect > 1,
             finder->opcodes.null_comes_first);
        return;
    }
    if (action == ACTION_IMPORT) {
        replace(finder, instruction, term_import(finder, instruction));
        return;
    }
    struct term top = stack_pop(stack);
    if (action == ACTION_STORE_GLOBAL || action == ACTION_STORE_NAME) {
        term_store(finder, term_global(finder, instruction), top);
    } else if (action == ACTION_STORE_ATTRIBUTE) {
        struct term target = term_attribute(finder, top, instruction);
        struct term value = stack_pop(stack);
        term_store(finder, target, value);
        identify(finder, target, value);
    } else if (action == ACTION_IMPORT_FROM) {
        stack_push(stack, top);
        stack_push(stack, term_attribute(finder, top, instruction));
    } else {
        load(finder, term_attribute(finder, top, instruction), instruction->effect > 0, false);
    }
}

static void follow(struct use_finder *finder, const struct instruction *instruction)
{
    struct stack *stack = &finder->stack;
    switch (instruction->action) {
    case ACTION_LOAD_GLOBAL ... ACTION_IMPORT_FROM:
        follow_name(finder, instruction);
        break;
    case ACTION_LOAD_LOCAL ... ACTION_STORE_CELL:
        follow_variable(finder, instruction);
        break;
    case ACTION_COPY ... ACTION_ROTATE:
        rearrange(stack, instruction);
        break;
    case ACTION_LOAD_ITEM: {
        struct term key = stack_pop(stack);
        load(finder, term_item(finder, stack_pop(stack), key), false, false);
        break;
    }
    case ACTION_STORE_ITEM:
        store_item(finder, instruction);
        break;
    case ACTION_CALL:
        stack_push(stack, call(finder, instruction));
        break;
    case ACTION_PUSH_NULL:
        stack_push(stack, (struct term){TERM_NULL, .id = NONE});
        break;
    case ACTION_LOAD_CONSTANT:
        stack_push(stack, (struct term){TERM_CONSTANT,
                                        instruction->operand ? NONE : instruction->argument, 0, 0});
        break;
    case ACTION_BUILD:
        replace(finder, instruction,
                (struct term){instruction->effect == 1 ? TERM_EMPTY : TERM_UNKNOWN, .id = NONE});
        break;
    case ACTION_AUGMENT:
        replace(finder, instruction, (struct term){TERM_SUM, .id = NONE});
        break;
    case ACTION_PASS:
        stack_change(stack, instruction->effect);
        break;
    default:
        stack_change(stack, MIN(instruction->effect, 0) - 1);
        stack_change(stack, MAX(instruction->effect, 0) + 1);
    }
}

static void fill_with_none(vec_u32 *vec, size_t count)
{
    vec_reserve(vec, count + 1);
    memset(vec->items, 0xff, count * sizeof vec->items[0]);
    vec->count = count;
}

static void start(struct use_finder *finder, const struct use_subject *subject)
{
    const struct python *python = finder->python;
    uint64_t name = code_name(python, subject->address);
    finder->subject = subject;
    finder->table->globals = subject->globals;
    finder->bytecode = bytecode_open(python, &finder->opcodes, subject->address);
    finder->variables = code_variables(python, subject->address);
    finder->is_constructor = str_equals(python, name, "__init__") ||
                             str_equals(python, name, "__post_init__") ||
                             str_equals(python, name, "<module>");
    finder->unknown = expressions_add(finder->table, EXPRESSION_UNKNOWN, subject->globals, 0);
    finder->stack.cells.count = finder->stack.top = 0;
    fill_with_none(&finder->stacks, finder->bytecode.length / CODE_UNIT + 1);
    fill_with_none(&finder->locals, MIN(finder->variables.count, MAX_SLOTS));
}

/* After a return or a jump, the stack is the one that an earlier jump brought. A handler of
 * exceptions has none, and starts with unknown values. */
uint64_t uses_find(struct use_finder *finder, const struct use_subject *subject)
{
    start(finder, subject);
    struct stack *stack = &finder->stack;
    struct instruction instruction;
    for (bool ended = false; bytecode_next(&finder->bytecode, &instruction);
         ended = instruction.ends) {
        uint32_t brought = finder->stacks.items[instruction.offset / CODE_UNIT];
        if (ended)
            stack->top = brought != NONE ? brought : 0;
        if (instruction.target != NONE) {
            uint32_t top = stack->top;
            stack_change(stack, instruction.jump_effect);
            finder->stacks.items[instruction.target / CODE_UNIT] = stack->top;
            stack->top = top;
        }
        finder->line = instruction.line;
        follow(finder, &instruction);
        finder->follows_copy =
            instruction.action == ACTION_COPY &&
            (instruction.operand != 0 ? instruction.operand : instruction.argument) == 1;
    }
    return finder->bytecode.length + finder->locals.count;
}
