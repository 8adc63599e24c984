/* Whose attribute is `history` in `def log(session): session.history.append(...)`? It is taken for
 * that of the only class in the same module that has such an attribute; or, if that module has
 * none, of the only class in the whole process. */
#ifndef DUMPER_MENTIONS_GUESSES_H
#define DUMPER_MENTIONS_GUESSES_H

#include "dumper/mentions/codes.h"
#include "dumper/mentions/expressions.h"

/* Makes each such attribute of an unknown value go on from its class's `self`. */
void guesses_attach(struct expressions *table, const struct codes *codes, struct lookup *lookup);

#endif
