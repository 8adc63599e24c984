/* When to decode the copies that are kept: one at a time, the highest first, and while there is
 * room. A try that fails is repeated later. */
#ifndef DUMPER_SCHEDULE_BACKLOG_H
#define DUMPER_SCHEDULE_BACKLOG_H

#include "dumper/schedule/jobs.h"

/* It is ready when zeroed. */
struct backlog {
    double weighed_at;
    uint64_t spare; /* our headroom then */
    bool lacks_room;
    double ending_since;
    bool wants_turn; /* a copy is about to be decoded, so no other work should start */
    bool has_overflowed;
};

/* False if --keep would remove a copy with this RSS at once, for the higher ones that there are. */
bool backlog_has_place(const struct jobs *jobs, uint64_t rss);
/* Drops the copies that are superseded or have no place, and the lowest of too many. Then it starts
 * the next, if it is time. If the run `is_ending`, each gets one more try, and is then given up.
 * Returns when to call again, on clock_now. */
double backlog_advance(struct backlog *backlog, struct jobs *jobs, bool is_ending, bool quiet);

#endif
