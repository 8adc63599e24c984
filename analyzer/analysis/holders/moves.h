/* A container's best path can change between two snapshots of a busy process, as when a running
 * function has it in a local. It has then neither gone nor grown. Its address tells that it is the
 * same, and the patterns below it are translated to those of the last snapshot. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_MOVES_H
#define ANALYZER_ANALYSIS_HOLDERS_MOVES_H

#include "analyzer/analysis/holders/tree.h"

/* From the earlier snapshot's patterns to the last one's. */
struct moves {
    /* These count where the earlier pattern has gone. After `previous = current`, with a new
     * `current`, neither name has grown. */
    struct map of_all;
    /* These always count. A notebook's `_` passes its object to `__`, while `Out` keeps both. */
    struct map of_shared;
};

#define AUTO_MOVES CLEANUP(moves_free) struct moves

/* There are none between snapshots of different processes. */
struct moves moves_find(struct snapshot *earlier, const struct holder_list *earlier_holders,
                        struct snapshot *last, const struct holder_list *last_holders);
void moves_free(struct moves *moves);
/* The pattern as the last snapshot would have it. */
uint32_t moves_translate(const struct map *moves, struct routes *routes, uint32_t route);
/* Sets the tree's `follows_objects`, and its holders' `is_rebound`. */
void moves_mark_rebound(struct holder_tree *tree);

#endif
