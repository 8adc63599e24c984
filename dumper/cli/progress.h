/* Telling the user which stage a dump is at: a bar on a terminal once it has taken a second, and
 * with --verbose a line for each stage. */
#ifndef DUMPER_CLI_PROGRESS_H
#define DUMPER_CLI_PROGRESS_H

#include <pthread.h>

#include "dumper/cli/options.h"

struct progress {
    bool verbose;
    bool quiet;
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

/* Returns a listener for one dump, which keeps its state in `progress`. */
struct dump_listener progress_listen(struct progress *progress, const struct options *options);

#endif
