/* The tracer is a thread of its own, which does nothing but stop the process and keep the time. So
 * no slow disk or vast mapping can make the pause overrun. And its exit releases even a tracee that
 * never stopped, which PTRACE_DETACH can't. */
#include "dumper/process/freeze.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "common/parallel.h"
#include "dumper/process/permission.h"

/* Only a running thread can start another, so a few scans find them all. */
#define MAX_SCANS 100
/* A thread that has not stopped after this many looks is not merely waiting for a processor. */
#define QUICK_ROUNDS 100
#define GLANCE_SECONDS 1e-3
#define REAPING_SECONDS 10e-3
#define HIGHEST_PRIORITY (-20)
/* A stop's wait status has this where a death's has the signal. gVisor's waitid of 2024 takes it
 * for one, and there is no such signal. */
#define STOP_AS_SIGNAL 0x7f

enum tracee_state {
    TRACEE_SEIZED,
    TRACEE_INTERRUPTED,
    TRACEE_STOPPED,
    TRACEE_GONE,
};

struct tracee {
    pid_t id;
    enum tracee_state state;
};

enum outcome {
    OUTCOME_FROZEN,
    OUTCOME_FAILED,    /* the error is set */
    OUTCOME_UNSTOPPED, /* the deadline came before all threads had stopped */
};

struct tracer {
    struct freeze *freeze;
    struct error *error;
    VEC(struct tracee) tracees;
    struct map known; /* the thread ids met so far */
    pid_t id;
    double start; /* of the pause, or 0 */
    bool has_straggler;
    enum outcome outcome;
    sem_t decided;  /* `outcome` is set */
    sem_t finished; /* while_frozen has returned */
    bool in_time;
};

static bool has_exited(pid_t thread)
{
    struct process_status status;
    return !process_read_status("/proc", thread, &status) || status_is_dead(&status);
}

static void start_pause(struct tracer *tracer, double since)
{
    if (tracer->start == 0) {
        tracer->start = since;
        tracer->freeze->deadline = since + tracer->freeze->limit;
    }
}

static bool is_late(const struct tracer *tracer)
{
    return clock_now() > tracer->freeze->deadline;
}

/* WNOWAIT leaves a signal with the thread: one that we had collected would be lost if we died.
 * Returns false if there is no such tracee; `info->si_pid` is 0 if it has nothing to report. */
static bool glance(idtype_t kind, pid_t id, int options, siginfo_t *info)
{
    info->si_pid = 0;
    options |= WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL;
    return waitid(kind, (id_t)id, info, options) == 0;
}

static bool is_stop(const siginfo_t *info)
{
    return info->si_code == CLD_TRAPPED || info->si_code == CLD_STOPPED ||
           (info->si_code == CLD_KILLED && info->si_status == STOP_AS_SIGNAL);
}

/* A thread that is seized runs on, so that is no part of the pause. But it stops if it gets a
 * signal, and then the pause has begun. */
static enum outcome seize_new_threads(struct tracer *tracer)
{
    AUTO_VEC vec_u32 threads = {0};
    process_list_threads(tracer->freeze->process->pid, &threads);
    double glanced = clock_now();
    vec_each (thread, &threads) {
        pid_t id = (pid_t)*thread;
        if (map_get(&tracer->known, *thread) != NONE)
            continue;
        *map_entry(&tracer->known, *thread) = 1;
        /* No options: with PTRACE_O_EXITKILL, our death would be the target's. */
        if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0)
            vec_push(&tracer->tracees, (struct tracee){id, TRACEE_SEIZED});
        else if (errno != ESRCH && !has_exited(id) && !permission_refused(id, tracer->error))
            return OUTCOME_FAILED;
        siginfo_t info;
        if (tracer->start == 0 && clock_now() > glanced + GLANCE_SECONDS) {
            if (glance(P_ALL, 0, __WNOTHREAD, &info) && info.si_pid != 0)
                start_pause(tracer, glanced);
            glanced = clock_now();
        }
        if (is_late(tracer))
            return OUTCOME_UNSTOPPED;
    }
    return OUTCOME_FROZEN;
}

static enum tracee_state advance(const struct tracee *tracee, bool is_slow)
{
    if (tracee->state == TRACEE_SEIZED) {
        ptrace(PTRACE_INTERRUPT, tracee->id, NULL, NULL);
        return TRACEE_INTERRUPTED;
    }
    siginfo_t info;
    if (!glance(P_PID, tracee->id, 0, &info))
        return TRACEE_GONE;
    if (info.si_pid != 0)
        return is_stop(&info) ? TRACEE_STOPPED : TRACEE_GONE;
    /* A leader that exits before its threads is a zombie that wait doesn't report. */
    return is_slow && has_exited(tracee->id) ? TRACEE_GONE : TRACEE_INTERRUPTED;
}

static enum outcome stop_seized_threads(struct tracer *tracer)
{
    start_pause(tracer, clock_now());
    for (unsigned round = 0;; round++) {
        tracer->has_straggler = round > QUICK_ROUNDS;
        bool all_stopped = true;
        vec_each (tracee, &tracer->tracees) {
            if (tracee->state >= TRACEE_STOPPED)
                continue;
            if (is_late(tracer))
                return OUTCOME_UNSTOPPED;
            tracee->state = advance(tracee, tracer->has_straggler);
            all_stopped &= tracee->state >= TRACEE_STOPPED;
        }
        if (all_stopped)
            return OUTCOME_FROZEN;
        if (tracer->has_straggler)
            clock_sleep(100e-6);
        else
            sched_yield();
    }
}

/* Counting the threads is quicker than listing them again. */
static bool are_all_stopped(const struct tracer *tracer)
{
    uint64_t stopped = 0;
    vec_each (tracee, &tracer->tracees)
        stopped += tracee->state == TRACEE_STOPPED;
    struct process_status status;
    return process_read_status("/proc", tracer->freeze->process->pid, &status) &&
           status.threads == stopped;
}

static enum outcome stop_all(struct tracer *tracer)
{
    for (int scan = 0; scan < MAX_SCANS; scan++) {
        size_t known = tracer->known.count;
        enum outcome outcome = seize_new_threads(tracer);
        if (outcome == OUTCOME_FROZEN)
            outcome = stop_seized_threads(tracer);
        if (outcome != OUTCOME_FROZEN || tracer->known.count == known || are_all_stopped(tracer))
            return outcome;
    }
    (void)error_set(tracer->error, "process %d starts threads faster than they can be stopped",
                    tracer->freeze->process->pid);
    (void)error_remedy(tracer->error, "Try again.");
    return OUTCOME_FAILED;
}

/* An older kernel lacks some of the sets after the first, which are then left as zeros. */
static bool read_register_sets(struct thread_registers *thread)
{
    for (size_t i = 0; i < COUNT_OF(register_sets); i++) {
        const struct register_set *set = &register_sets[i];
        struct iovec into = {(char *)&thread->registers + set->offset, set->size};
        if (ptrace(PTRACE_GETREGSET, thread->id, (void *)(uintptr_t)set->note, &into) != 0 &&
            i == 0)
            return false;
    }
    return true;
}

static enum outcome read_registers(struct tracer *tracer)
{
    vec_threads *threads = &tracer->freeze->threads;
    threads->count = 0;
    vec_each (tracee, &tracer->tracees) {
        struct thread_registers thread = {.id = tracee->id};
        if (tracee->state == TRACEE_STOPPED && read_register_sets(&thread))
            vec_push(threads, thread);
        if (is_late(tracer))
            return OUTCOME_UNSTOPPED;
    }
    return OUTCOME_FROZEN;
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    tracer->id = (pid_t)syscall(SYS_gettid);
    /* Where that is allowed: thousands of threads wake in order to stop, and compete with us. */
    setpriority(PRIO_PROCESS, (id_t)tracer->id, HIGHEST_PRIORITY);
    tracer->outcome = stop_all(tracer);
    if (tracer->outcome == OUTCOME_FROZEN)
        tracer->outcome = read_registers(tracer);
    sem_post(&tracer->decided);
    if (tracer->outcome == OUTCOME_FROZEN)
        tracer->in_time = parallel_wait(&tracer->finished, tracer->freeze->deadline);
    return NULL;
}

/* Not its leader, nor any other process: those may be our own children, whose status is wanted. */
static void reap_threads(pid_t pid)
{
    AUTO_VEC vec_u32 threads = {0};
    process_list_threads(pid, &threads);
    siginfo_t info;
    vec_each (thread, &threads)
        if ((pid_t)*thread != pid && glance(P_PID, (pid_t)*thread, 0, &info) && info.si_pid != 0 &&
            !is_stop(&info))
            waitid(P_PID, *thread, &info, WEXITED | WNOHANG | __WALL);
}

/* A thread that calls exec waits until the others have been reaped, which for tracees is our job,
 * and meanwhile holds a lock that PTRACE_SEIZE waits for. */
static void wait_for_outcome(struct tracer *tracer)
{
    siginfo_t info;
    while (!parallel_wait(&tracer->decided, clock_now() + REAPING_SECONDS))
        if (glance(P_ALL, 0, 0, &info) && info.si_pid != 0 && !is_stop(&info))
            reap_threads(tracer->freeze->process->pid);
}

/* pthread_join returns a moment before the kernel lets go of the thread's tracees. */
static void wait_until_gone(pid_t thread)
{
    for (int i = 0; i < 10000 && syscall(SYS_tgkill, getpid(), thread, 0) == 0; i++)
        clock_sleep(50e-6);
}

static bool refuse_frozen(const struct process *process, struct error *error)
{
    (void)error_set(error, "process %d is in a frozen cgroup, where it can't be traced",
                    process->pid);
    return error_remedy(error, "Thaw it first, as with: docker unpause CONTAINER");
}

static bool explain_overrun(const struct tracer *tracer, struct error *error)
{
    const struct freeze *freeze = tracer->freeze;
    if (!process_is_alive(freeze->process))
        return process_is_gone(freeze->process, error);
    if (cgroup_is_frozen("", freeze->process->reader))
        return refuse_frozen(freeze->process, error);
    (void)error_set(error, "the pause reached its limit of %s, so process %d was resumed: %s",
                    format_duration(freeze->limit).text, freeze->process->pid,
                    tracer->outcome == OUTCOME_FROZEN ? "its memory was not all copied yet"
                    : tracer->has_straggler ? "a thread did not stop; it may be waiting for a disk "
                                              "or a network file system"
                                            : "its threads were not all stopped yet");
    return error_remedy(error, "Try again with a longer limit, such as --max-pause %.0fs.",
                        MAX(freeze->limit * 4, 1));
}

static bool run_tracer(struct tracer *tracer, struct error *error)
{
    struct freeze *freeze = tracer->freeze;
    pthread_t thread;
    int code = parallel_start(&thread, trace, tracer);
    if (code != 0)
        return error_system(error, code, "cannot start a thread");
    wait_for_outcome(tracer);
    bool has_threads = tracer->outcome == OUTCOME_FROZEN && freeze->threads.count > 0;
    bool ok = has_threads && freeze->while_frozen(freeze, error);
    bool gave_up = !ok && is_late(tracer);
    sem_post(&tracer->finished);
    pthread_join(thread, NULL);
    wait_until_gone(tracer->id);
    freeze->seconds = tracer->start > 0 ? clock_now() - tracer->start : 0;
    if (tracer->outcome == OUTCOME_FAILED)
        return process_is_alive(freeze->process) ? false : process_is_gone(freeze->process, error);
    if (!tracer->in_time || gave_up)
        return explain_overrun(tracer, error);
    return has_threads ? ok : process_is_gone(freeze->process, error);
}

bool freeze_run(struct freeze *freeze, struct error *error)
{
    if (cgroup_is_frozen("", freeze->process->reader))
        return refuse_frozen(freeze->process, error);

    /* Ctrl-Z now would leave the target frozen for as long as we are. */
    sigset_t stops;
    sigset_t before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTIN);
    sigaddset(&stops, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &stops, &before);

    struct tracer tracer = {.freeze = freeze, .error = error};
    freeze->deadline = INFINITY;
    sem_init(&tracer.decided, 0, 0);
    sem_init(&tracer.finished, 0, 0);
    bool ok = run_tracer(&tracer, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    vec_free(&tracer.tracees);
    map_free(&tracer.known);
    return ok;
}
