/* A container's best path can change between two snapshots of a busy process, as when a running
 * function has it in a local. It has then neither gone nor grown. Its address tells that it is the
 * same, and the patterns below it are translated to those of the last snapshot. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_MOVES_H
#define ANALYZER_ANALYSIS_HOLDERS_MOVES_H

#include "schema/read/holders.h"

/* Maps the earlier snapshot's patterns to the last one's. There are none
 * between snapshots of different processes. The caller frees the map. */
struct map moves_find(struct snapshot *earlier, const struct holder_list *earlier_holders,
                      struct snapshot *last, const struct holder_list *last_holders);
/* The pattern as the last snapshot would have it. */
uint32_t moves_translate(const struct map *moves, struct routes *routes, uint32_t route);

#endif
