#include "dumper/watch/watchdog.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The program wakes it at a limit. This is for when the ring had no room for that. */
#define NAP_MILLISECONDS 20
#define REVIVAL_NANOSECONDS 30000000

/* A timer whose signal is ignored does not repeat. */
static void do_nothing(int signal)
{
    (void)signal;
}

static bool prepare(pid_t parent, timer_t *timer)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGCONT);
    struct sigevent revival = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    return sigprocmask(SIG_SETMASK, &blocked, NULL) == 0 &&
           signal(SIGCONT, do_nothing) != SIG_ERR && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           getppid() == parent && prctl(PR_SET_NAME, "pyheap-watchdog") == 0 &&
           timer_create(CLOCK_MONOTONIC, &revival, timer) == 0;
}

/* We may aim the slot anew meanwhile. The count changes on both sides, so that we then know. */
static void cut(const struct events *events, volatile struct slot *slot, unsigned index)
{
    slot->cuts++;
    events_disable(events, index);
    slot->cuts++;
}

_Noreturn static void guard(const struct events *events, const struct hit_program *program,
                            timer_t timer, int waiter)
{
    const struct itimerspec revival = {{0, REVIVAL_NANOSECONDS}, {0, REVIVAL_NANOSECONDS}};
    uint64_t hits_at_cut[SLOTS] = {0};
    for (;; hit_program_wait(waiter, NAP_MILLISECONDS)) {
        timer_settime(timer, 0, &revival, NULL);
        for (unsigned i = 0; i < SLOTS; i++) {
            volatile struct slot *slot = &program->board->slots[i];
            if (slot->address != 0 && slot->spent >= slot->limit && slot->hits != hits_at_cut[i]) {
                hits_at_cut[i] = slot->hits;
                cut(events, slot, i);
            }
        }
    }
}

pid_t watchdog_start(const struct events *events, const struct hit_program *program)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child != 0)
        return child;
    timer_t timer;
    const int waiter = hit_program_open_waiter(program);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN); /* if we may: it takes next to no time */
    if (waiter >= 0 && prepare(parent, &timer))
        guard(events, program, timer, waiter);
    _exit(EXIT_FAILED);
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
