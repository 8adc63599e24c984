/* The top of the dominator tree, or of its part under one object. No node retains more than its
 * dominator, so the biggest always form a tree themselves. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_DOMINATED_H
#define ANALYZER_ANALYSIS_OBJECTS_DOMINATED_H

#include "schema/read/objects.h"

struct dominated {
    uint32_t object;
    uint32_t dominator;   /* or NONE */
    int64_t weight;       /* as object_weight has it */
    uint32_t depth;       /* from 1 */
    uint32_t first_child; /* these are indexes in the list, or NONE */
    uint32_t next_sibling;
};

struct dominated_tree {
    VEC(struct dominated) list; /* the biggest first; the caller frees it */
    uint32_t first;             /* of the top level, or NONE */
    bool is_cut;                /* by the limit */
};

/* The `limit` heaviest objects within `depth` levels under `top`, or for NONE of the whole heap. */
struct dominated_tree dominated_find(struct snapshot *snapshot, uint32_t top, uint64_t depth,
                                     size_t limit);

#endif
