/* Whose attribute is `history` in `def log(session): session.history.append(...)`? If nothing tells
 * what `session` is, it is taken for an instance of the only class in the same module that has such
 * an attribute; or, if that module has none, of the only class in the whole process. */
#ifndef DUMPER_MENTIONS_GUESSES_H
#define DUMPER_MENTIONS_GUESSES_H

#include "dumper/mentions/codes.h"
#include "dumper/mentions/expressions.h"

struct guess {
    uint32_t attribute; /* an expression */
    uint32_t next;      /* for the same class, or NONE */
};

struct guesses {
    VEC(struct guess) list;
    struct map first; /* by class */
};

/* Finds the attributes that can be guessed, whether or not they will have to be. */
struct guesses guesses_find(const struct expressions *table, const struct codes *codes,
                            struct lookup *lookup);
void guesses_free(struct guesses *guesses);

#endif
