/* --every: rounds of dumps, of one process at a time. Such a dump can be made again, so it is an
 * ordinary one, and waits for those on a trigger. */
#ifndef DUMPER_SCHEDULE_ROUNDS_H
#define DUMPER_SCHEDULE_ROUNDS_H

#include "dumper/schedule/jobs.h"

struct rounds {
    double every;   /* seconds from the start of a round to that of the next; 0 for no series */
    uint64_t count; /* of rounds; 0 sets no end */
    double next;    /* when the next may start, on clock_now */
    uint64_t begun;
};

/* Starts the next dump, if it is time. Returns when to call again, on clock_now. */
double rounds_advance(struct rounds *rounds, struct jobs *jobs);
/* True if it will start no more. */
bool rounds_are_over(const struct rounds *rounds, const struct roster *roster);

#endif
