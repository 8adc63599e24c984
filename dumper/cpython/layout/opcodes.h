/* What each opcode does, for one minor version of CPython. A specialised or instrumented opcode
 * has the row of the one that it stands for. */
#ifndef DUMPER_CPYTHON_LAYOUT_OPCODES_H
#define DUMPER_CPYTHON_LAYOUT_OPCODES_H

#include "common/base.h"

enum opcode_action {
    ACTION_UNKNOWN,
    ACTION_COMPUTE, /* replaces the top of the stack with something else */
    ACTION_PASS,    /* only pushes or pops */
    ACTION_PUSH_NULL,
    ACTION_LOAD_CONSTANT, /* the argument is its index, unless `operand` is set */
    ACTION_BUILD,
    /* Up to ACTION_IMPORT_FROM, the argument is a name's index, shifted left by `operand`. */
    ACTION_LOAD_GLOBAL,
    ACTION_STORE_GLOBAL,
    ACTION_LOAD_NAME,
    ACTION_STORE_NAME,
    ACTION_LOAD_ATTRIBUTE,
    ACTION_STORE_ATTRIBUTE,
    ACTION_IMPORT,
    ACTION_IMPORT_FROM,
    ACTION_LOAD_LOCAL,
    ACTION_STORE_LOCAL,
    /* These three have two slots in the argument, four bits each. */
    ACTION_LOAD_LOAD,
    ACTION_STORE_LOAD,
    ACTION_STORE_STORE,
    ACTION_LOAD_CELL,
    ACTION_STORE_CELL,
    ACTION_LOAD_ITEM,
    ACTION_STORE_ITEM, /* `operand` values lie on the container */
    ACTION_AUGMENT,    /* += or |= */
    ACTION_CALL,
    /* These reach as deep as `operand`, or if that is 0 as the argument. */
    ACTION_COPY,
    ACTION_SWAP,
    ACTION_ROTATE,
    /* The reader of bytecode turns the rest into one of the above. */
    ACTION_OPERATOR,
    ACTION_EXTEND,
    ACTION_WATCH_LINE,
    ACTION_WATCH_INSTRUCTION,
    ACTION_EXECUTOR,
};

enum flow {
    FLOW_ENDS = 1,    /* the next instruction doesn't follow it */
    FLOW_SKIPS = 2,   /* it can jump forwards by its argument */
    FLOW_GOES_TO = 4, /* it can jump to its argument */
};

#define OPCODE_WEIGHTS 5

struct opcode {
    uint8_t action;
    uint8_t flow;
    uint8_t operand;
    uint8_t caches;    /* code units that follow it */
    int8_t effect;     /* on the stack's depth, for an argument of 0 */
    int8_t jump_extra; /* what a jump adds to that */
    /* What each of the argument's low bits adds. The last is for each unit of the bits above. */
    int8_t weights[OPCODE_WEIGHTS];
};

struct opcodes {
    uint8_t jump_unit;     /* bytes for each unit of a jump's argument */
    bool null_comes_first; /* a call's NULL is below what it calls */
    uint32_t augmenting;   /* a bit for each argument of ACTION_OPERATOR that is += or |= */
    uint32_t subscripting; /* and for that which is [] */
    struct opcode table[256];
};

/* Takes a PY_VERSION_HEX. All opcodes of an unknown version are ACTION_UNKNOWN. */
void opcodes_for_release(uint32_t release, struct opcodes *opcodes);

#endif
