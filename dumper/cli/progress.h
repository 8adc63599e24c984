/* Telling the user which stage a dump is at: a bar on a terminal once it has taken a second, and
 * with --verbose a line for each stage. */
#ifndef DUMPER_CLI_PROGRESS_H
#define DUMPER_CLI_PROGRESS_H

#include <pthread.h>

#include "dumper/cli/options.h"

enum stage {
    STAGE_COPYING,
    STAGE_FINDING,
    STAGE_READING,
    STAGE_AUDITING,
    STAGE_DERIVING,
    STAGE_WRITING,
    STAGE_COUNT,
};

struct progress {
    bool verbose;
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    /* Under the lock. */
    enum stage stage;
    double start;
    double stage_start;
    uint64_t bytes; /* of the process, for the rate */
    bool drawn;
};

void progress_start(struct progress *progress, const struct options *options, uint64_t bytes);
void progress_enter(struct progress *progress, enum stage stage);
/* Clears the bar. It may be called again. */
void progress_finish(struct progress *progress);

#endif
