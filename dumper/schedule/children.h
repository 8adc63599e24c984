/* --children: a snapshot of each Python process of a tree, in a directory. */
#ifndef DUMPER_SCHEDULE_CHILDREN_H
#define DUMPER_SCHEDULE_CHILDREN_H

#include "dumper/schedule/schedule.h"

/* Pauses one process at a time. Each failure is reported as it happens and the rest are still
 * dumped; then the whole fails. */
bool children_run(const struct schedule *schedule, pid_t root, struct error *error);

#endif
