/* Follows a written path or pattern through the heap.
 *
 * Names may contain any punctuation, so the text is not parsed into hops. Instead each reference
 * of an object is written out, and followed if the rest of the text starts with it. */
#ifndef ANALYZER_HEAP_WALK_H
#define ANALYZER_HEAP_WALK_H

#include "analyzer/heap/object.h"

struct walk {
    vec_u32 matches; /* each once */
    /* If there are none: how much of the text could be followed, and to where. */
    size_t followed;
    uint32_t last; /* NONE if not even the start */
};

/* The caller frees `matches`. */
struct walk walk_path(struct snapshot *snapshot, const char *text);
/* Returns the object at this address, or NONE. */
uint32_t walk_address(struct snapshot *snapshot, uint64_t address);

#endif
