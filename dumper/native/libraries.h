/* Which library a piece is of, where no object or thread holds it. If a library's variables lead to
 * it, that one. Otherwise it has been lost, but still points into the code and constants of what
 * made it: lost pieces that point to one another go together, to the library that they point into
 * most. */
#ifndef DUMPER_NATIVE_LIBRARIES_H
#define DUMPER_NATIVE_LIBRARIES_H

#include "dumper/native/native.h"

/* By node of the pointers' graph: an index in the source's binaries, or NONE if it has another kind
 * of owner, or points into none. The caller frees it. */
uint32_t *libraries_find(const struct native *native, const struct heap *heap);

#endif
