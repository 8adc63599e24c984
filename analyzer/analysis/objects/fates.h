/* Which objects of a whole heap would be freed if some were dropped: those that the roots no longer
 * reach. Garbage counts as held by the entries of its cycles, as in the dominator tree, and holds
 * nothing that is alive.
 *
 * The snapshot's two trees settle most objects. One is freed if a dropped object dominates it, and
 * kept if its best path leads back to a root without one. References are read only if that leaves
 * any in doubt, and only those between such objects are searched. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_FATES_H
#define ANALYZER_ANALYSIS_OBJECTS_FATES_H

#include "analyzer/analysis/objects/counter.h"
#include "analyzer/analysis/objects/types.h"

/* Some objects, and all the instances of some type_rows. */
struct dropped {
    vec_u32 objects;
    vec_u64 types;
};

void dropped_free(struct dropped *dropped);

/* Marks the freed objects in `freed`, which starts as zeros, and counts them under the numbers of
 * their types' names. Returns how many are dropped themselves. */
int64_t fates_find(const struct type_names *types, const struct dropped *dropped, bool *freed,
                   struct counter *counter);

#endif
