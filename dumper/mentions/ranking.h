/* Keeps the best few mentions of each holder: by what the line does, then the sure before the
 * guessed, the program's own code before its libraries', and in the order of the source. */
#ifndef DUMPER_MENTIONS_RANKING_H
#define DUMPER_MENTIONS_RANKING_H

#include "schema/heap.h"

struct candidate {
    struct detail place;
    enum use_kind use;
    uint32_t method;
    bool guessed;
    bool in_library; /* set by the ranking */
};

struct shortlist {
    uint32_t count;
    struct candidate best[SNAPSHOT_MAX_MENTIONS];
};

/* Start it with the rest zeroed. */
struct mention_ranking {
    struct heap *heap;
    struct map indexes; /* by holder */
    VEC(struct shortlist) lists;
    struct map libraries; /* by file: 1 or 0 */
};

void mention_ranking_offer(struct mention_ranking *ranking, uint32_t holder,
                           struct candidate candidate);
/* Adds those that were kept to the heap, and frees the ranking. */
void mention_ranking_finish(struct mention_ranking *ranking);

#endif
