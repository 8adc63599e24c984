/* --every: a series of snapshots of one process, in a directory. */
#ifndef DUMPER_SCHEDULE_SERIES_H
#define DUMPER_SCHEDULE_SERIES_H

#include "dumper/schedule/schedule.h"

/* Each snapshot is complete when it appears, so a series may be interrupted at any time. A dump
 * that fails is reported, and the series goes on while its process does; then the whole fails.
 * The dumps start `every` so many seconds, and a `count` of 0 sets no end. */
bool series_run(const struct schedule *schedule, struct process *process, double every,
                uint64_t count, struct error *error);

/* Appends a pattern for a shell that matches the names of a process's snapshots. */
void series_append_pattern(pid_t pid, struct text *pattern);

#endif
