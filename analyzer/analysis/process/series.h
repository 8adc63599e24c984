/* A series is one process's snapshots, the oldest first. Snapshots of several processes, such as a
 * server's workers, are not one: their differences are not growth. */
#ifndef ANALYZER_ANALYSIS_PROCESS_SERIES_H
#define ANALYZER_ANALYSIS_PROCESS_SERIES_H

#include "schema/read/snapshot.h"

struct series {
    VEC(struct snapshot *) snapshots;
    size_t processes; /* how many there were to choose from */
    size_t left_out;  /* the snapshots of the others */
};

#define AUTO_SERIES CLEANUP(series_free) struct series

/* The series of the process that has most of the snapshots, or among equals the latest. Two are
 * always taken as they are: there is nothing else to do with them than to compare them. */
struct series series_choose(struct snapshot *snapshots, size_t count);
void series_free(struct series *series);

struct series_list {
    /* One for each process. The first has most private bytes in its last snapshot, or else RSS. */
    VEC(struct series) list;
};

#define AUTO_SERIES_LIST CLEANUP(series_list_free) struct series_list

struct series_list series_split(struct snapshot *snapshots, size_t count);
/* The one that series_choose would take, of more than two snapshots. */
const struct series *series_list_longest(const struct series_list *processes);
void series_list_free(struct series_list *processes);

#endif
