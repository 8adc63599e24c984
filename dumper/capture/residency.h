/* How much of each mapping is resident, from /proc/PID/smaps. The image has the pages that a
 * process wrote; this adds those of files and shared memory, and what it shares with a parent. */
#ifndef DUMPER_CAPTURE_RESIDENCY_H
#define DUMPER_CAPTURE_RESIDENCY_H

#include "dumper/capture/process.h"

struct residency {
    uint64_t start; /* of the mapping */
    uint64_t resident;
    uint64_t anonymous; /* the part of that which is no file's */
    uint64_t shared;    /* the part that another process has mapped too */
};

typedef VEC(struct residency) vec_residency;

/* Appends the figures as four numbers for each mapping, which is how they travel in a core. It
 * takes a few milliseconds a gigabyte, so it is for outside the pause. */
void residency_read(const struct process *process, struct text *figures);
void residency_parse(const char *figures, vec_residency *list);

#endif
