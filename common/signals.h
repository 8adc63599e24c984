/* For a process that keeps its signals blocked, and reads them. */
#ifndef COMMON_SIGNALS_H
#define COMMON_SIGNALS_H

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/file.h"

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

/* Signals that only make `fd` readable, for as long as they are held. */
struct held_signals {
    sigset_t set;
    int fd; /* -1 unless they are held */
};

static inline struct held_signals signals_hold(sigset_t set)
{
    sigprocmask(SIG_BLOCK, &set, NULL);
    return (struct held_signals){set, signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
}

/* Those that came meanwhile are dropped. */
static inline void signals_release(struct held_signals *held)
{
    if (held->fd < 0)
        return;
    for (struct signalfd_siginfo taken; read(held->fd, &taken, sizeof taken) > 0;) {
    }
    file_close(&held->fd);
    sigprocmask(SIG_UNBLOCK, &held->set, NULL);
}

#endif
