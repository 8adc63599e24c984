/* The value stack of a scan. Its cells never change, so a jump keeps the whole stack for its
 * target by keeping `top`. Bad bytecode can do it no harm: below its bottom are unknown values. */
#ifndef DUMPER_MENTIONS_STACK_H
#define DUMPER_MENTIONS_STACK_H

#include "common/vec.h"

/* No instruction is followed deeper than this, as one that builds a long list would be. */
#define STACK_MAX_REACH 64

enum term_kind {
    TERM_UNKNOWN,
    TERM_EXPRESSION,
    TERM_NULL, /* the slot beside what is called */
    TERM_CONSTANT,
    TERM_EMPTY, /* a new container */
    TERM_SUM,   /* what += or |= gives */
};

struct term {
    enum term_kind kind;
    uint32_t id;    /* of an expression; or a constant's index, or NONE */
    uint32_t line;  /* where an expression is named */
    uint32_t owner; /* one more than the slot of a local that has the same value, or 0 */
};

#define UNKNOWN_TERM ((struct term){TERM_UNKNOWN, NONE, 0, 0})

struct stack_cell {
    struct term term;
    uint32_t below;
};

/* A zeroed one is empty and ready. */
struct stack {
    VEC(struct stack_cell) cells;
    uint32_t top; /* one more than an index, or 0 */
};

static inline void stack_push(struct stack *stack, struct term term)
{
    vec_push(&stack->cells, (struct stack_cell){term, stack->top});
    stack->top = (uint32_t)stack->cells.count;
}

static inline struct term stack_pop(struct stack *stack)
{
    if (stack->top == 0)
        return UNKNOWN_TERM;
    const struct stack_cell *cell = &stack->cells.items[stack->top - 1];
    stack->top = cell->below;
    return cell->term;
}

/* Pushes unknown values, or pops. Beyond its reach, it forgets the stack. */
static inline void stack_change(struct stack *stack, int64_t effect)
{
    if (llabs(effect) > STACK_MAX_REACH) {
        stack->top = 0;
        return;
    }
    for (; effect > 0; effect--)
        stack_push(stack, UNKNOWN_TERM);
    for (; effect < 0; effect++)
        stack_pop(stack);
}

/* Pops values into `terms`, the deepest first. Returns false if they are none or beyond its reach,
 * and then forgets the stack. */
static inline bool stack_take(struct stack *stack, int64_t count,
                              struct term terms[STACK_MAX_REACH])
{
    if (count < 1 || count > STACK_MAX_REACH) {
        stack->top = 0;
        return false;
    }
    while (count-- > 0)
        terms[count] = stack_pop(stack);
    return true;
}

#endif
