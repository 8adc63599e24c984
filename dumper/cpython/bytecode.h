/* Reading a code object's instructions as the compiler wrote them, whatever the interpreter has
 * since put in their place to specialise, trace or compile them. */
#ifndef DUMPER_CPYTHON_BYTECODE_H
#define DUMPER_CPYTHON_BYTECODE_H

#include "dumper/cpython/code.h"
#include "dumper/cpython/layout/opcodes.h"

/* The longest function of the standard library has a fiftieth of this. */
#define BYTECODE_MAX_BYTES (2 * MIB)

struct instruction {
    enum opcode_action action;
    uint32_t offset; /* in bytes, with any prefix that extends its argument */
    uint32_t line;
    uint32_t argument;
    uint32_t operand; /* see enum opcode_action */
    int64_t effect;   /* on the stack's depth */
    bool ends;        /* the next instruction doesn't follow it */
    uint32_t target;  /* the later offset that it can jump to, or NONE */
    int64_t jump_effect;
};

struct bytecode {
    const struct python *python;
    const struct opcodes *opcodes;
    uint64_t code;
    const uint8_t *bytes;
    uint32_t length; /* 0 if they are unreadable or too many */
    uint32_t next;
    struct line_cursor lines;
};

/* It borrows both, and has nothing to free. */
struct bytecode bytecode_open(const struct python *python, const struct opcodes *opcodes,
                              uint64_t code);
/* Returns false at the end, and at an opcode that the version doesn't have. */
bool bytecode_next(struct bytecode *bytecode, struct instruction *instruction);

#endif
