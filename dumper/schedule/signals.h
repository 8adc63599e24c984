/* For a process that keeps its signals blocked, and reads them. */
#ifndef DUMPER_SCHEDULE_SIGNALS_H
#define DUMPER_SCHEDULE_SIGNALS_H

#include <signal.h>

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
