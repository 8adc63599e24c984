/* What grows over a series, and how fast. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_TRENDS_H
#define ANALYZER_ANALYSIS_HOLDERS_TRENDS_H

#include "analyzer/analysis/holders/findings.h"
#include "analyzer/analysis/holders/verdict.h"
#include "analyzer/analysis/process/series.h"

/* Fewer snapshots have no shape to judge. */
#define TRENDS_LEAST_SNAPSHOTS 3

struct trend {
    const struct finding *finding;
    const int64_t *sizes; /* one for each snapshot, with native bytes */
    struct growth growth;
};

/* Of a whole process. */
struct total_trend {
    int64_t first;
    int64_t last;
    bool is_flat; /* it varies too little to judge, and so counts as noise */
    struct growth growth;
};

struct trends {
    struct holder_tree tree;
    struct findings findings;
    size_t count; /* of snapshots */
    double *times;
    int64_t *sizes;
    int64_t least;          /* a finding that varies by less is not listed */
    VEC(struct trend) list; /* the most alarming first */
    struct total_trend objects;
    struct total_trend used; /* memory in use */
    struct total_trend rss;
};

#define AUTO_TRENDS CLEANUP(trends_free) struct trends

/* With a `least` of 0, the usual one. The trends must not be moved. Returns false, with an empty
 * list, if the series is too short. */
bool trends_find(struct trends *trends, const struct series *series, int64_t least);
/* The first, if it grows steadily; otherwise NULL. */
const struct trend *trends_leak(const struct trends *trends);
void trends_free(struct trends *trends);

/* A trend, among those of several processes. */
struct placed_trend {
    const struct trends *of;
    const struct trend *trend;
};

struct tree_trends {
    const struct series_list *processes; /* borrowed */
    struct trends *each;           /* by process; one that has too few snapshots has no list */
    VEC(struct placed_trend) list; /* the most alarming first */
};

#define AUTO_TREE_TRENDS CLEANUP(tree_trends_free) struct tree_trends

struct tree_trends tree_trends_find(const struct series_list *processes, int64_t least);
void tree_trends_free(struct tree_trends *trends);

#endif
