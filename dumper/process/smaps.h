/* Reading /proc/PID/smaps, which counts the pages of each mapping. */
#ifndef DUMPER_PROCESS_SMAPS_H
#define DUMPER_PROCESS_SMAPS_H

#include "dumper/process/process.h"
#include "dumper/target/residency.h"

/* Replaces the list with one entry for each mapping, in address order; or with none if the kernel
 * doesn't tell. It takes a few milliseconds a gigabyte, so it is for outside the pause. */
void smaps_read(const struct process *process, vec_residency *list);

#endif
