/* What is browsed: a snapshot, perhaps with an earlier one as its base, and their holder tree. */
#ifndef ANALYZER_BROWSE_SUBJECT_H
#define ANALYZER_BROWSE_SUBJECT_H

#include "analyzer/analysis/holders/ranking.h"
#include "analyzer/analysis/objects/path.h"

/* Of a holder with those below it, of a type or of an object. */
struct row_figures {
    int64_t size;
    int64_t native;
    int64_t growth; /* of both, since the base */
    int64_t count;
};

struct browsed {
    struct snapshot *base; /* or NULL */
    struct snapshot *last;
    struct ranking ranking; /* by growth if there is a base */
    struct subtree *sums;   /* by holder */
    struct pathfinder finder;
};

/* It borrows the snapshots, and must not be moved. */
void subject_load(struct browsed *subject, struct snapshot *base, struct snapshot *last);
struct row_figures subject_figures(const struct browsed *subject, uint32_t holder);
/* Between the base and the last; 0 without one, or if it is the later. */
double subject_hours(const struct browsed *subject);
void subject_free(struct browsed *subject);

#endif
