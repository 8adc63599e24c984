/* Finding every object: those on the collector's lists and in threads' frames, what they refer to,
 * what replay adds to that, and what only the allocators' census knows of. It is the first pass of
 * decoding. */
#ifndef DUMPER_DISCOVER_WALK_H
#define DUMPER_DISCOVER_WALK_H

#include "dumper/allocators/blocks.h"
#include "dumper/cpython/collector.h"
#include "dumper/decode/catalog.h"
#include "dumper/discover/inventory.h"
#include "dumper/replay/replay.h"

/* What a walk fills. Each has been started, but for `blocks`, and is the caller's to free. */
struct walk_output {
    struct inventory *inventory; /* its objects end up ranked */
    struct catalog *catalog;
    struct blocks *blocks;
    struct replay *replay;
    struct facts *facts;
};

/* Fails only for a heap that is impossible, or has more objects than a snapshot can. */
bool walk_heap(const struct runtime_state *state, const struct collector *collector,
               struct walk_output output, struct error *error);

#endif
