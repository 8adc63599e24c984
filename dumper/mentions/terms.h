/* What the values on a scan's stack stand for, and what is done with them. It is for uses.c, which
 * moves them as the instructions do. */
#ifndef DUMPER_MENTIONS_TERMS_H
#define DUMPER_MENTIONS_TERMS_H

#include "dumper/mentions/stack.h"
#include "dumper/mentions/uses.h"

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
    bool follows_copy; /* the top two values are one */
    struct stack stack;
    vec_u32 stacks; /* by code unit: the top of the stack that a jump brings there, or NONE */
    vec_u32 locals; /* by slot: the expression that it stands for, or NONE before its first use */
};

/* An expression, or NONE, on the current line. */
struct term term_of(const struct use_finder *finder, uint32_t expression);
/* These take their name from the instruction. */
struct term term_global(struct use_finder *finder, const struct instruction *instruction);
struct term term_attribute(struct use_finder *finder, struct term owner,
                           const struct instruction *instruction);
struct term term_import(struct use_finder *finder, const struct instruction *instruction);

struct term term_item(struct use_finder *finder, struct term container, struct term key);
/* The name that a key is, if it is a constant; or 0. */
uint32_t term_key_name(const struct use_finder *finder, struct term key);
/* The expression of a variable itself. */
uint32_t term_variable(struct use_finder *finder, uint32_t slot);

/* Notes a use, if the term is an expression. */
void term_note(struct use_finder *finder, struct term term, enum use_kind kind, uint32_t method);
/* Notes the use that storing the value is. */
void term_store(struct use_finder *finder, struct term target, struct term value);
/* Notes the call of an attribute as a use of its owner, and returns its result. `argument` is the
 * first, and `is_only` tells that there is no other. */
struct term term_call_method(struct use_finder *finder, struct term callee, struct term argument,
                             bool is_only);

#endif
