/* Reading a few of the target's instructions, to learn what a word of its data is read for. Nothing
 * is run. Each processor has its own machine_code.c, and one that can't do this finds nothing. */
#ifndef DUMPER_ARCH_MACHINE_CODE_H
#define DUMPER_ARCH_MACHINE_CODE_H

#include "dumper/arch/arch.h"

struct machine_code {
    /* Reads all of the bytes, or returns false. */
    bool (*read)(const void *context, uint64_t address, void *bytes, size_t length);
    const void *context;
};

/* A thread at a watchpoint's trap. */
struct machine_state {
    uint64_t place;            /* the instruction after the one that read */
    const uint64_t *registers; /* as the kernel's pt_regs has them */
    const uint64_t *stack;     /* from the stack pointer up */
    size_t stack_words;
};

/* How a value follows from such a state: a register or nothing, plus `offset`; and if it
 * `is_loaded`, the word at that address, plus `addend`. */
struct formula {
    enum {
        FORMULA_UNKNOWN,
        FORMULA_CONSTANT,
        FORMULA_REGISTER,
    } kind;
    unsigned index; /* in `registers` */
    bool is_loaded;
    uint64_t offset;
    uint64_t addend;
};

/* The first address from `start` up to `end` that a function reads before it branches, or 0. */
uint64_t machine_code_first_read(const struct machine_code *code, uint64_t function, uint64_t start,
                                 uint64_t end);

/* For code such as `if (tracing) trace(object, event)`, where the thread has just read the word
 * `tracing`: sets how the call's first two arguments would follow from the state. They hold for
 * every trap at that place. Returns false if the code is not of that form. */
bool machine_code_follow_guard(const struct machine_code *code, const struct machine_state *state,
                               uint64_t word, struct formula arguments[2]);

/* Returns false if it is unknown, or takes memory that the state lacks. */
bool machine_code_evaluate(const struct formula *formula, const struct machine_state *state,
                           uint64_t *value);

#endif
