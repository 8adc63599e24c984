/* Each holder's private bytes: those on pages that no other process maps. In a forked worker they
 * grow with no new object, as reading an object writes its reference count. */
#ifndef DUMPER_DERIVE_PRIVATE_H
#define DUMPER_DERIVE_PRIVATE_H

#include "schema/heap.h"

/* Sets `holder_private`, unless the objects' pages are unknown. */
void private_record(struct heap *heap);

#endif
