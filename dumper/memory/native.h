/* Charging C memory to the extension objects that own it: an lxml tree, an image's pixels.
 *
 * Pointers are followed from each object's C fields through the allocators' blocks. Blocks that
 * point to each other in a cycle are one structure, and a structure belongs to the object nearest
 * to it. If several are equally near, or a static variable is, it is nobody's, unless the others
 * refer to one of them: a tree is its document's, not its elements'. All of it is inference. */
#ifndef DUMPER_MEMORY_NATIVE_H
#define DUMPER_MEMORY_NATIVE_H

#include "dumper/allocator/blocks.h"
#include "dumper/cpython/python.h"

/* Sets the heap's `native`. Call it when the objects' sizes are settled. */
void native_attribute(const struct python *python, const struct blocks *blocks);

#endif
