/* The live code of a process, as expressions and their uses. It is read while the image is there,
 * and keeps nothing of that: no text, and no name that the heap doesn't have already. */
#ifndef DUMPER_MENTIONS_PROGRAM_H
#define DUMPER_MENTIONS_PROGRAM_H

#include "dumper/mentions/guesses.h"

/* An expression, and one of its values. */
struct binding {
    uint32_t expression;
    uint32_t object;
};

/* A zeroed one has no code. */
struct program {
    struct expressions expressions;
    struct guesses guesses;
    struct lookup lookup;
    uint8_t *families; /* by type: enum type_family */
    vec_u32 samples;   /* an instance of each type, and a function of each code with a closure */
    VEC(struct binding) defaults; /* of parameters */
    uint64_t unread_codes;        /* those beyond the limit on bytecode */
};

/* The heap has all its references, and is borrowed. */
void program_read(struct program *program, const struct inventory *inventory,
                  const struct heap *heap);
void program_free(struct program *program);

/* FAMILY_OTHER for NONE. */
static inline enum type_family program_family(const struct program *program, uint32_t object)
{
    return object != NONE ? (enum type_family)program->families[program->lookup.heap->type[object]]
                          : FAMILY_OTHER;
}

#endif
