#include "dumper/mentions/uses.h"

#include "dumper/cpython/scalars.h"
#include "dumper/mentions/methods.h"
#include "dumper/mentions/stack.h"

#define MAX_SLOTS 65536

struct use_finder {
    const struct python *python;
    struct use_oracle oracle;
    struct expressions *table;
    struct opcodes opcodes;

    /* Of the code that is being scanned. */
    const struct use_subject *subject;
    struct bytecode bytecode;
    struct variables variables;
    bool is_constructor;
    uint32_t unknown; /* the expression for its unknown values */
    uint32_t line;
    struct stack stack;
    vec_u32 stacks; /* by code unit: the top of the stack that a jump brings there, or NONE */
    vec_u32 locals; /* by slot: the expression that it stands for, or NONE before its first use */
};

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

/* An item of the code's names or constants, or 0. */
static uint64_t code_item(const struct use_finder *finder, int64_t field, uint32_t index)
{
    uint64_t tuple = python_word(finder->python, finder->subject->address + field);
    return index < object_length(finder->python, tuple) ? tuple_item(finder->python, tuple, index)
                                                        : 0;
}

static uint32_t name_of(const struct use_finder *finder, uint64_t str)
{
    return finder->oracle.name(finder->oracle.context, str);
}

static uint64_t str_in(const struct use_finder *finder, const struct instruction *instruction)
{
    return code_item(finder, finder->python->layout->code_names,
                     instruction->argument >> instruction->operand);
}

static struct term term_of(const struct use_finder *finder, uint32_t expression)
{
    return (struct term){expression != NONE ? TERM_EXPRESSION : TERM_UNKNOWN, expression,
                         finder->line};
}

static void note(struct use_finder *finder, struct term term, enum use_kind kind, uint32_t method)
{
    if (term.kind == TERM_EXPRESSION)
        expressions_use(finder->table, term.id,
                        (struct use){finder->subject->code, term.line, kind, method, NONE});
}

static struct term global(struct use_finder *finder, const struct instruction *instruction)
{
    bool by_name =
        instruction->action == ACTION_LOAD_NAME || instruction->action == ACTION_STORE_NAME;
    if (by_name && !finder->subject->is_outermost)
        return UNKNOWN_TERM;
    return term_of(finder,
                   expressions_add(finder->table, EXPRESSION_GLOBAL, finder->subject->globals,
                                   name_of(finder, str_in(finder, instruction))));
}

static struct term attribute(struct use_finder *finder, struct term owner,
                             const struct instruction *instruction)
{
    uint32_t base = owner.kind == TERM_EXPRESSION ? owner.id
                    : owner.kind == TERM_UNKNOWN  ? finder->unknown
                                                  : NONE;
    return term_of(finder, expressions_add(finder->table, EXPRESSION_ATTRIBUTE, base,
                                           name_of(finder, str_in(finder, instruction))));
}

/* The name that a key is, if it is a constant; or 0. */
static uint32_t name_of_key(const struct use_finder *finder, struct term key)
{
    if (key.kind != TERM_CONSTANT)
        return 0;
    return name_of(finder, code_item(finder, finder->python->layout->code_constants, key.id));
}

static struct term item(struct use_finder *finder, struct term container, struct term key)
{
    if (container.kind != TERM_EXPRESSION || container.id == finder->unknown)
        return UNKNOWN_TERM;
    return term_of(finder, expressions_add(finder->table, EXPRESSION_ITEM, container.id,
                                           name_of_key(finder, key)));
}

/* An effect above that of a plain load is for a NULL, or for a method's self. */
static void load(struct use_finder *finder, struct term term, bool with_null, bool null_first)
{
    const struct term null = {TERM_NULL, NONE, 0};
    note(finder, term, USE_READS, 0);
    if (with_null && null_first)
        stack_push(&finder->stack, null);
    stack_push(&finder->stack, term);
    if (with_null && !null_first)
        stack_push(&finder->stack, null);
}

static void store(struct use_finder *finder, struct term target, struct term value)
{
    bool defines =
        finder->is_constructor || value.kind == TERM_CONSTANT || value.kind == TERM_EMPTY;
    note(finder, target, value.kind == TERM_SUM ? USE_ADDS : defines ? USE_DEFINES : USE_STORES, 0);
}

/* The expression of a variable itself. */
static uint32_t variable(struct use_finder *finder, uint32_t slot)
{
    const struct use_subject *subject = finder->subject;
    uint32_t name = finder->oracle.variable(
        finder->oracle.context, variables_name(finder->python, &finder->variables, slot));
    uint32_t id = subject->is_running
                      ? expressions_add(finder->table, EXPRESSION_VARIABLE, subject->code, name)
                      : expressions_find(finder->table, EXPRESSION_VARIABLE, subject->code, name);
    return id != NONE ? id : finder->unknown;
}

static void load_local(struct use_finder *finder, uint32_t slot)
{
    uint32_t *local = slot < finder->locals.count ? &finder->locals.items[slot] : NULL;
    if (local != NULL && *local == NONE)
        *local = variable(finder, slot);
    load(finder, term_of(finder, local != NULL ? *local : NONE), false, false);
}

/* In a frame that has it, the variable is known better than a guess is. */
static void store_local(struct use_finder *finder, uint32_t slot)
{
    struct term value = stack_pop(&finder->stack);
    if (slot >= finder->locals.count)
        return;
    uint32_t own = variable(finder, slot);
    store(finder, term_of(finder, own), value);
    bool is_alias = value.kind == TERM_EXPRESSION &&
                    (own == finder->unknown || !finder->table->list.items[value.id].is_unknown);
    finder->locals.items[slot] = is_alias ? value.id : own;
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
    bool is_named = name_of_key(finder, key) != 0;
    if (!is_named)
        note(finder, container, USE_ADDS, 0);
    if (is_named || value.kind == TERM_SUM)
        store(finder, item(finder, container, key), value);
}

static struct term call_method(struct use_finder *finder, struct term callee, struct term argument,
                               bool is_only)
{
    const struct expression called = finder->table->list.items[callee.id];
    struct method method = method_named(finder->oracle.text(finder->oracle.context, called.name));
    struct term receiver = {TERM_EXPRESSION, called.base, callee.line};
    /* `queue.put(None)` is a signal rather than work. */
    bool is_signal = method.use == USE_ADDS && is_only && argument.kind == TERM_CONSTANT;
    note(finder, receiver, is_signal ? USE_CALLS : method.use, called.name);
    return method.gives_item ? item(finder, receiver, argument) : UNKNOWN_TERM;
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
        note(finder, terms[i], USE_PASSES, 0);
    if (count == 0 || terms[0].kind != TERM_EXPRESSION)
        return UNKNOWN_TERM;
    note(finder, terms[0], USE_CALLS, 0);
    if (finder->table->list.items[terms[0].id].kind != EXPRESSION_ATTRIBUTE)
        return UNKNOWN_TERM;
    return call_method(finder, terms[0], count > 1 ? terms[1] : UNKNOWN_TERM, count == 2);
}

static struct term import(struct use_finder *finder, const struct instruction *instruction)
{
    struct bytecode ahead = finder->bytecode;
    struct instruction next;
    bool has_from = bytecode_next(&ahead, &next) && next.action == ACTION_IMPORT_FROM;
    uint32_t module = finder->oracle.module(finder->oracle.context, finder->subject,
                                            str_in(finder, instruction), has_from);
    return term_of(finder, expressions_add(finder->table, EXPRESSION_MODULE, module, 0));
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
        load(finder, global(finder, instruction), instruction->effect > 1,
             finder->opcodes.null_comes_first);
        return;
    }
    if (action == ACTION_IMPORT) {
        replace(finder, instruction, import(finder, instruction));
        return;
    }
    struct term top = stack_pop(stack);
    if (action == ACTION_STORE_GLOBAL || action == ACTION_STORE_NAME) {
        store(finder, global(finder, instruction), top);
    } else if (action == ACTION_STORE_ATTRIBUTE) {
        store(finder, attribute(finder, top, instruction), stack_pop(stack));
    } else if (action == ACTION_IMPORT_FROM) {
        stack_push(stack, top);
        stack_push(stack, attribute(finder, top, instruction));
    } else {
        load(finder, attribute(finder, top, instruction), instruction->effect > 0, false);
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
        load(finder, item(finder, stack_pop(stack), key), false, false);
        break;
    }
    case ACTION_STORE_ITEM:
        store_item(finder, instruction);
        break;
    case ACTION_CALL:
        stack_push(stack, call(finder, instruction));
        break;
    case ACTION_PUSH_NULL:
        stack_push(stack, (struct term){TERM_NULL, NONE, 0});
        break;
    case ACTION_LOAD_CONSTANT:
        stack_push(stack, (struct term){TERM_CONSTANT,
                                        instruction->operand ? NONE : instruction->argument, 0});
        break;
    case ACTION_BUILD:
        replace(finder, instruction,
                (struct term){instruction->effect == 1 ? TERM_EMPTY : TERM_UNKNOWN, NONE, 0});
        break;
    case ACTION_AUGMENT:
        replace(finder, instruction, (struct term){TERM_SUM, NONE, 0});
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
    }
    return finder->bytecode.length + finder->locals.count;
}
