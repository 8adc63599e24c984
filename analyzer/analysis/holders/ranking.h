/* The findings that are worth telling: of one snapshot by their size, or of two by their growth. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_RANKING_H
#define ANALYZER_ANALYSIS_HOLDERS_RANKING_H

#include "analyzer/analysis/holders/findings.h"

struct ranking {
    struct holder_tree tree;
    struct findings findings;
    int64_t least; /* a finding that weighs less, either way, is not notable */
    VEC(const struct finding *) notable; /* the heaviest first, and so shrinking ones last */
};

#define AUTO_RANKING CLEANUP(ranking_free) struct ranking

/* With a `least` of 0, it is chosen to suit the heap. The ranking must not be moved. */
void ranking_by_size(struct ranking *ranking, struct snapshot *snapshot, int64_t least);
void ranking_by_growth(struct ranking *ranking, struct snapshot *before, struct snapshot *after,
                       int64_t least);
/* By the growth of private bytes, which both snapshots have. */
void ranking_by_private(struct ranking *ranking, struct snapshot *before, struct snapshot *after,
                        int64_t least);
/* The heaviest, if it is notable and has grown; otherwise NULL. */
const struct finding *ranking_first(const struct ranking *ranking);
void ranking_free(struct ranking *ranking);

/* The first hop of some paths: a package, a thread or another start. */
struct source_share {
    uint32_t route;
    int64_t weight;
};

enum {
    MOST_ORIGINS = 4
};

/* What is left when some notable findings have been listed. */
struct untold {
    int64_t all;                               /* the weight of all holders, told or not */
    int64_t smaller;                           /* that of the other findings */
    struct source_share origins[MOST_ORIGINS]; /* where those and the overhead have most */
    size_t origin_count;
    int64_t elsewhere; /* what the other origins have */
};

struct untold ranking_untold(const struct ranking *ranking, size_t listed);

#endif
