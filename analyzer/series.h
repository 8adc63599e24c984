/* Checks on snapshots that are compared with each other. */
#ifndef ANALYZER_SERIES_H
#define ANALYZER_SERIES_H

#include "analyzer/command.h"

/* Warns if they are not all of one process, or not all equally complete. */
void series_check(struct request *request, struct report *report);
/* Puts the oldest first. */
void series_sort(struct request *request);
/* When the snapshot was taken, in seconds since 1970. */
double series_time(struct snapshot *snapshot);

#endif
