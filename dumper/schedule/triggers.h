/* --when-rss and --at-peak: starting a copy the moment that one is due, and looking no more often
 * than that takes. */
#ifndef DUMPER_SCHEDULE_TRIGGERS_H
#define DUMPER_SCHEDULE_TRIGGERS_H

#include "dumper/schedule/jobs.h"
#include "dumper/schedule/levels.h"

struct triggers {
    const struct levels *levels;
    struct gauge gauge;
    double weighed_at;
    double filling; /* of the limit, in bytes a second */
    unsigned fired; /* the shares that have fired, and have been passed ever since */
    struct allowance looks;
    double spent; /* our processor time, as of the last look */
};

/* Whether to wait for peaks is the jobs' to say. */
struct triggers triggers_start(const struct levels *levels);
/* For a roster that has just been looked at. Returns the seconds that can pass until the next look.
 */
double triggers_check(struct triggers *triggers, struct jobs *jobs);
/* True if none of them can fire again. */
bool triggers_are_spent(const struct triggers *triggers, const struct jobs *jobs);

#endif
