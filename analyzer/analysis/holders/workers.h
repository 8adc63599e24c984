/* Processes side by side, each by its latest snapshot: what they cost together, and what sets one
 * apart from its siblings. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_WORKERS_H
#define ANALYZER_ANALYSIS_HOLDERS_WORKERS_H

#include "analyzer/analysis/process/series.h"

struct worker {
    struct snapshot *snapshot;
    bool has_ended; /* a series went on without it, so it is in no total */
    /* If it has much more than the typical one of its siblings: that one, and how much more. */
    struct snapshot *typical;
    int64_t excess;
    char *holder;  /* the finding that has most of that, or NULL if none has much */
    uint32_t head; /* that finding's, in a tree that ends with this worker */
    int64_t holder_excess;
    bool is_unshared; /* that finding is no bigger, but its pages have been copied */
};

struct workers {
    VEC(struct worker) list; /* the biggest first */
    size_t counted;
    bool has_pss; /* all that are counted have, and private bytes too */
    int64_t rss;
    int64_t pss;
    int64_t private_bytes;
    bool are_by_own_size; /* some were dumped when their own RSS called for it */
    double seconds;       /* from the first of those snapshots to the last */
};

#define AUTO_WORKERS CLEANUP(workers_free) struct workers

struct workers workers_compare(const struct series_list *processes);
void workers_free(struct workers *workers);

#endif
