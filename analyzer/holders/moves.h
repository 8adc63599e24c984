/* A container's best path can change between two snapshots of a busy process, as when a running
 * function has it in a local. It has then neither gone nor grown. Its address tells that it is the
 * same, and the patterns below it are translated to those of the last snapshot. */
#ifndef ANALYZER_HOLDERS_MOVES_H
#define ANALYZER_HOLDERS_MOVES_H

#include "analyzer/heap/object.h"

struct move {
    const char *from;
    const char *to;
};

/* Between one earlier snapshot and the last. */
typedef VEC(struct move) vec_moves;

/* Finds none between snapshots of different processes. The strings belong to the snapshots. */
vec_moves moves_find(struct snapshot *earlier, struct snapshot *last);
/* Returns the pattern as the last snapshot would have it. That may be in `scratch`. */
const char *moves_translate(const vec_moves *moves, const char *path, struct text *scratch);

#endif
