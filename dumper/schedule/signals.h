/* For a process that keeps its signals blocked, and reads them. */
#ifndef DUMPER_SCHEDULE_SIGNALS_H
#define DUMPER_SCHEDULE_SIGNALS_H

#include <signal.h>

#include "common/base.h"

/* Those that ask a run to end, less any that is ignored, as one is under nohup. */
static inline sigset_t signals_that_end(void)
{
    const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    return signals;
}

/* Lets one have its usual effect after all. If the process survives that, it is blocked again. */
static inline void signals_suffer(int signal)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

#endif
