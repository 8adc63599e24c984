#include "dumper/mentions/terms.h"

#include "dumper/mentions/methods.h"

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

struct term term_of(const struct use_finder *finder, uint32_t expression)
{
    return (struct term){expression != NONE ? TERM_EXPRESSION : TERM_UNKNOWN, expression,
                         finder->line, 0};
}

void term_note(struct use_finder *finder, struct term term, enum use_kind kind, uint32_t method)
{
    if (term.kind == TERM_EXPRESSION)
        expressions_use(finder->table, term.id,
                        (struct use){finder->subject->code, term.line, kind, method, NONE});
}

struct term term_global(struct use_finder *finder, const struct instruction *instruction)
{
    bool by_name =
        instruction->action == ACTION_LOAD_NAME || instruction->action == ACTION_STORE_NAME;
    if (by_name && !finder->subject->is_outermost)
        return UNKNOWN_TERM;
    return term_of(finder,
                   expressions_add(finder->table, EXPRESSION_GLOBAL, finder->subject->globals,
                                   name_of(finder, str_in(finder, instruction))));
}

struct term term_attribute(struct use_finder *finder, struct term owner,
                           const struct instruction *instruction)
{
    uint32_t base = owner.kind == TERM_EXPRESSION ? owner.id
                    : owner.kind == TERM_UNKNOWN  ? finder->unknown
                                                  : NONE;
    return term_of(finder, expressions_add(finder->table, EXPRESSION_ATTRIBUTE, base,
                                           name_of(finder, str_in(finder, instruction))));
}

uint32_t term_key_name(const struct use_finder *finder, struct term key)
{
    if (key.kind != TERM_CONSTANT)
        return 0;
    return name_of(finder, code_item(finder, finder->python->layout->code_constants, key.id));
}

struct term term_item(struct use_finder *finder, struct term container, struct term key)
{
    if (container.kind != TERM_EXPRESSION || container.id == finder->unknown)
        return UNKNOWN_TERM;
    return term_of(finder, expressions_add(finder->table, EXPRESSION_ITEM, container.id,
                                           term_key_name(finder, key)));
}

void term_store(struct use_finder *finder, struct term target, struct term value)
{
    bool defines =
        finder->is_constructor || value.kind == TERM_CONSTANT || value.kind == TERM_EMPTY;
    term_note(finder, target,
              value.kind == TERM_SUM ? USE_ADDS
              : defines              ? USE_DEFINES
                                     : USE_STORES,
              0);
}

uint32_t term_variable(struct use_finder *finder, uint32_t slot)
{
    const struct use_subject *subject = finder->subject;
    uint32_t name = finder->oracle.variable(
        finder->oracle.context, variables_name(finder->python, &finder->variables, slot));
    uint32_t id = subject->is_running
                      ? expressions_add(finder->table, EXPRESSION_VARIABLE, subject->code, name)
                      : expressions_find(finder->table, EXPRESSION_VARIABLE, subject->code, name);
    return id != NONE ? id : finder->unknown;
}

struct term term_call_method(struct use_finder *finder, struct term callee, struct term argument,
                             bool is_only)
{
    const struct expression called = finder->table->list.items[callee.id];
    struct method method = method_named(finder->oracle.text(finder->oracle.context, called.name));
    struct term receiver = {TERM_EXPRESSION, called.base, callee.line, 0};
    /* `queue.put(None)` is a signal rather than work. */
    bool is_signal = method.use == USE_ADDS && is_only && argument.kind == TERM_CONSTANT;
    term_note(finder, receiver, is_signal ? USE_CALLS : method.use, called.name);
    return method.gives_item ? term_item(finder, receiver, argument) : UNKNOWN_TERM;
}

struct term term_import(struct use_finder *finder, const struct instruction *instruction)
{
    struct bytecode ahead = finder->bytecode;
    struct instruction next;
    bool has_from = bytecode_next(&ahead, &next) && next.action == ACTION_IMPORT_FROM;
    uint32_t module = finder->oracle.module(finder->oracle.context, finder->subject,
                                            str_in(finder, instruction), has_from);
    return term_of(finder, expressions_add(finder->table, EXPRESSION_MODULE, module, 0));
}
