/* A process's size from /proc/ID/statm, which is cheap enough to read a hundred times a second. */
#ifndef DUMPER_PROCESS_STATM_H
#define DUMPER_PROCESS_STATM_H

#include <sys/types.h>

#include "common/base.h"

struct reading {
    double time; /* on clock_now */
    uint64_t rss;
    uint64_t anonymous;
};

/* Returns a descriptor, or -1. */
int statm_open(pid_t thread);
/* Returns false if the thread is gone. A zombie has no RSS. */
bool statm_read(int statm, struct reading *reading);

#endif
