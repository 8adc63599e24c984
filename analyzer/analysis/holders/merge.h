/* Builds a holder tree from the holders of snapshots, as tree.h describes it. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_MERGE_H
#define ANALYZER_ANALYSIS_HOLDERS_MERGE_H

#include "analyzer/analysis/holders/moves.h"
#include "analyzer/analysis/holders/sharing.h"

/* A snapshot can have several holders of one pattern and type: its namesakes. They differ in who
 * shares them or an object above them, which is their context. */
struct tree_merger {
    struct holder_tree tree;
    size_t column; /* the snapshot that was added last */
    struct map by_context;
    struct map met; /* by pattern and context: how many more than one this snapshot has had */
    struct map by_pattern; /* the first of the namesakes */
    vec_u32 next_namesake;
    vec_sharings sharings;
    /* The snapshots whose native bytes can't be compared with the last one's. They are taken to
     * have those of the next snapshot. */
    struct map incomparable;
};

/* The tree borrows strings from the snapshots. */
struct holder_tree holder_tree_load(struct snapshot *const *snapshots, size_t count);

/* Its steps, which need no snapshot. Add `count` lists, the last snapshot's first. */
struct tree_merger merger_start(struct routes *routes, size_t count);
void merger_add(struct tree_merger *merger, const struct holder_list *list,
                const struct moves *moves);
struct holder_tree merger_finish(struct tree_merger *merger);

#endif
