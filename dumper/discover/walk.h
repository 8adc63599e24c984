/* Finding every object: those on the collector's lists and in threads' frames, what they refer to,
 * what replay adds to that, and what only the allocators' census knows of. */
#ifndef DUMPER_DISCOVER_WALK_H
#define DUMPER_DISCOVER_WALK_H

#include "dumper/allocators/blocks.h"
#include "dumper/replay/replay.h"

/* Fills python->objects and `blocks`, and learns the names and owners that labelling needs.
 * Fails only for a heap that is impossible. */
bool walk_heap(struct python *python, struct blocks *blocks, struct replay *replay,
               struct error *error);

#endif
