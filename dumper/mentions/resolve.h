/* Finds the holders that a program's lines name, by evaluating its expressions in the heap's graph.
 * So `CACHE`, `state.CACHE` and an imported alias all name one object, and `self.items` names only
 * the attribute of that class's instances. */
#ifndef DUMPER_MENTIONS_RESOLVE_H
#define DUMPER_MENTIONS_RESOLVE_H

#include "dumper/mentions/program.h"

/* Fills in the mentions of the heap that the program was read from, which has its holders now. */
void resolve_mentions(struct program *program, struct heap *heap);

#endif
