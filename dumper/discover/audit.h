/* The audit of reference counts. What an object's count has beyond the references found is held by
 * C code. Pointers that would explain some of that become guessed references, and an object that
 * still has a surplus is a root, as it is for CPython's own collector. */
#ifndef DUMPER_DISCOVER_AUDIT_H
#define DUMPER_DISCOVER_AUDIT_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/build.h"

/* Adds all the heap's roots, its frames and the guessed references. Needs the heap's threads. */
void audit_references(struct python *python, const struct blocks *blocks,
                      const struct leftovers *leftovers);

#endif
