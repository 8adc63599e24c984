/* Charging C memory to the extension objects that own it: an lxml tree, an image's pixels.
 *
 * Pointers are followed from each object's C fields through the allocators' blocks. Blocks that
 * point to each other in a cycle are one structure, which belongs to the object nearest to it.
 * Objects that hold one another count as one: a tree is its document's, not its elements'. Where
 * others are as near, or a static variable is, the structure is divided block by block, and a block
 * that several are equally near to is nobody's. All of it is inference. */
#ifndef DUMPER_ACCOUNTING_NATIVE_H
#define DUMPER_ACCOUNTING_NATIVE_H

#include "dumper/allocators/blocks.h"
#include "dumper/discover/inventory.h"

/* Sets the heap's `native`. Call it when the objects' sizes are settled. `traits` has each
 * type's enum node_trait. */
void native_attribute(const struct inventory *inventory, const struct blocks *blocks,
                      const struct runtime_state *state, const uint8_t *traits, struct heap *heap);

#endif
