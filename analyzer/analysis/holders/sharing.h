/* A buffer is counted under its only user or, once it has two, in a joint holder that may have the
 * pattern of either. So with `B = [t.view(-1) for t in A]`, bytes leave app.A[*] and turn up in a
 * joint app.B[*], although nothing was allocated. What a joint holder gains is therefore first
 * taken to be what its owners have lost, and the other way round. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_SHARING_H
#define ANALYZER_ANALYSIS_HOLDERS_SHARING_H

#include "analyzer/analysis/holders/tree.h"

/* In one snapshot, `holder` has native bytes that `owner` holds jointly with others. */
struct sharing {
    uint32_t holder;
    uint32_t owner;
    size_t snapshot; /* or ANY_SNAPSHOT */
};

#define ANY_SNAPSHOT SIZE_MAX

typedef VEC(struct sharing) vec_sharings;

/* A block that no object holds goes from the unknown rest to a library, and back, as the words in
 * it change. So the unknown rest is settled as if the libraries shared it. */
void sharing_add_libraries(const struct holder_tree *tree, vec_sharings *sharings);
/* Moves native bytes between the measures of that snapshot, which is not the last. */
void sharing_settle(const struct holder_tree *tree, const vec_sharings *sharings, size_t snapshot);

#endif
