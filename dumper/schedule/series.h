/* --every: a series of snapshots of one process, in a directory. */
#ifndef DUMPER_SCHEDULE_SERIES_H
#define DUMPER_SCHEDULE_SERIES_H

#include "dumper/pipeline/dump.h"

/* Each snapshot is complete when it appears, so a series may be interrupted at any time. A dump
 * that fails is reported, and the series goes on while its process does; then the whole fails. */
bool series_run(const struct options *options, struct process *process, struct error *error);

/* Makes a directory for snapshots, unless it exists. */
bool series_make_directory(const char *path, struct error *error);

#endif
