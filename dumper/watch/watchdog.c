#include "dumper/watch/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/file.h"

/* The program wakes it at a limit. This is for when the ring had no room for that. */
#define NAP_MILLISECONDS 20

/* Timers send SIGCONT, unless they are put off in time. SIGSTOP discards one that is on its way,
 * and that timer then never repeats. So there are later ones. */
static const struct timespec revivals[] = {{0, 30000000}, {0, 200000000}, {2, 0}};
#define TIMERS COUNT_OF(revivals)

/* A timer whose signal is ignored does not repeat. */
static void do_nothing(int signal)
{
    (void)signal;
}

static void put_off(const timer_t timers[TIMERS])
{
    for (size_t i = 0; i < TIMERS; i++)
        timer_settime(timers[i], 0, &(struct itimerspec){revivals[i], revivals[i]}, NULL);
}

static bool prepare(pid_t parent, timer_t timers[TIMERS])
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGCONT);
    struct sigevent revival = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    for (size_t i = 0; i < TIMERS; i++)
        if (timer_create(CLOCK_MONOTONIC, &revival, &timers[i]) != 0)
            return false;
    if (sigprocmask(SIG_SETMASK, &blocked, NULL) != 0 || signal(SIGCONT, do_nothing) == SIG_ERR)
        return false;
    put_off(timers);
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
           prctl(PR_SET_NAME, "pyheap-watchdog") == 0;
}

/* We may aim the slot anew meanwhile. The count changes on both sides, so that we then know. */
static void cut(const struct events *events, volatile struct slot *slot, unsigned index)
{
    slot->cuts++;
    events_disable(events, index);
    slot->cuts++;
}

_Noreturn static void guard(const struct events *events, const struct hit_program *program,
                            const timer_t timers[TIMERS], int waiter)
{
    uint64_t hits_at_cut[SLOTS] = {0};
    for (;; hit_program_wait(waiter, NAP_MILLISECONDS)) {
        put_off(timers);
        for (unsigned i = 0; i < SLOTS; i++) {
            volatile struct slot *slot = &program->board->slots[i];
            if (slot->address != 0 && slot->spent >= slot->limit && slot->hits != hits_at_cut[i]) {
                hits_at_cut[i] = slot->hits;
                cut(events, slot, i);
            }
        }
    }
}

/* A byte on the pipe tells that it is on guard. One that is stopped before then stays stopped. */
_Noreturn static void run(const struct events *events, const struct hit_program *program,
                          pid_t parent, int ready)
{
    timer_t timers[TIMERS];
    const int waiter = hit_program_open_waiter(program);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN); /* if we may: it takes next to no time */
    if (waiter >= 0 && prepare(parent, timers) && write(ready, "", 1) == 1)
        guard(events, program, timers, waiter);
    _exit(EXIT_FAILED);
}

pid_t watchdog_start(const struct events *events, const struct hit_program *program)
{
    const pid_t parent = getpid();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_FD ready = ends[0];
    const pid_t child = fork();
    if (child == 0)
        run(events, program, parent, ends[1]);
    close(ends[1]);
    char byte;
    if (child < 0 || TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
        return child;
    watchdog_end(child);
    errno = ECHILD;
    return -1;
}

bool watchdog_is_alive(pid_t *watchdog)
{
    if (*watchdog > 0 && waitpid(*watchdog, NULL, WNOHANG) != 0)
        *watchdog = 0;
    return *watchdog > 0;
}

void watchdog_end(pid_t watchdog)
{
    if (watchdog > 0 && kill(watchdog, SIGKILL) == 0)
        waitpid(watchdog, NULL, 0);
}
