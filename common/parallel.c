#include "common/parallel.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

int parallel_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int code = pthread_create(thread, NULL, function, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

bool parallel_wait(sem_t *semaphore, double deadline)
{
    time_t seconds = (time_t)deadline;
    struct timespec until = {seconds, (long)((deadline - (double)seconds) * 1e9)};
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) != 0)
        if (errno != EINTR)
            return false;
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(semaphore); /* it knows sem_post, but not sem_clockwait */
#endif
    return true;
}
