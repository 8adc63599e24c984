/* When to decode the copies that are kept: one at a time, the highest first, and while there is
 * room. A try that fails for want of memory is repeated later. */
#ifndef DUMPER_SCHEDULE_BACKLOG_H
#define DUMPER_SCHEDULE_BACKLOG_H

#include "dumper/schedule/jobs.h"

/* It is ready when zeroed. */
struct backlog {
    double weighed_at;
    uint64_t spare; /* our headroom then */
    double ending_since;
};

/* Starts the next, if it is time. If the run `is_ending`, each gets one more try, and is then given
 * up. Returns when to call again, on clock_now. */
double backlog_advance(struct backlog *backlog, struct jobs *jobs, bool is_ending, bool quiet);

#endif
