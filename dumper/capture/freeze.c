#include "dumper/capture/freeze.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/capture/permission.h"

/* Only a running thread can start another, so a few scans find them all. */
#define MAX_SCANS 100

enum tracee_state {
    TRACEE_RUNNING,
    TRACEE_STOPPED,
    TRACEE_GONE,
};

struct tracee {
    pid_t id;
    enum tracee_state state;
    int signal; /* one that it was about to take, to be handed back */
};

struct tracer {
    struct freeze *freeze;
    struct error *error;
    VEC(struct tracee) tracees;
    struct map known; /* the thread ids met so far */
    pid_t id;
    bool succeeded;
};

bool freeze_overran(const struct freeze *freeze, const char *reason, struct error *error)
{
    (void)error_set(error, "the pause reached its limit of %s, so process %d was resumed: %s",
                    format_duration(freeze->limit).text, freeze->process->pid, reason);
    return error_remedy(error, "Try again with a longer limit, such as --max-pause %.0fs.",
                        MAX(freeze->limit * 4, 1));
}

static bool has_exited(pid_t thread)
{
    struct process_status status;
    return !process_read_status("/proc", thread, &status) || status.state == 'Z' ||
           status.state == 'X';
}

static bool seize(struct tracer *tracer, pid_t thread)
{
    /* No options: with PTRACE_O_EXITKILL, our death would be the target's. */
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0)
        return errno == ESRCH || has_exited(thread) || permission_refused(thread, tracer->error);
    ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
    vec_push(&tracer->tracees, (struct tracee){.id = thread});
    return true;
}

/* WNOWAIT leaves a signal with the thread: one that we had collected would be lost if we died. */
static void poll_tracee(struct tracee *tracee, bool is_late)
{
    siginfo_t info = {0};
    int flags = WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL;
    bool exists = waitid(P_PID, (id_t)tracee->id, &info, flags) == 0;
    if (exists && info.si_pid == 0) {
        /* A leader that exits before its threads is a zombie that wait doesn't report. */
        if (is_late && has_exited(tracee->id))
            tracee->state = TRACEE_GONE;
    } else if (exists && (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)) {
        tracee->state = TRACEE_STOPPED;
        tracee->signal = info.si_status >> 8 == 0 ? info.si_status : 0;
    } else {
        tracee->state = TRACEE_GONE;
    }
}

static bool wait_for_stops(struct tracer *tracer)
{
    for (unsigned round = 0;; round++) {
        bool is_late = round > 100;
        bool all_stopped = true;
        vec_each (tracee, &tracer->tracees) {
            if (tracee->state == TRACEE_RUNNING)
                poll_tracee(tracee, is_late);
            all_stopped &= tracee->state != TRACEE_RUNNING;
        }
        if (all_stopped)
            return true;
        if (clock_now() > tracer->freeze->deadline)
            return freeze_overran(
                tracer->freeze,
                "a thread did not stop; it may be waiting for a disk or a network "
                "file system",
                tracer->error);
        if (is_late)
            clock_sleep(100e-6);
        else
            sched_yield();
    }
}

static bool stop_all(struct tracer *tracer)
{
    const struct process *process = tracer->freeze->process;
    for (int scan = 0; scan < MAX_SCANS; scan++) {
        AUTO_VEC vec_u32 threads = {0};
        process_list_threads(process->pid, &threads);
        size_t known = tracer->known.count;
        vec_each (thread, &threads) {
            uint32_t *seen = map_entry(&tracer->known, *thread);
            if (*seen == NONE && !seize(tracer, (pid_t)*thread))
                return false;
            *seen = 1;
        }
        if (!wait_for_stops(tracer))
            return false;
        if (tracer->known.count == known)
            return true;
    }
    (void)error_set(tracer->error, "process %d starts threads faster than they can be stopped",
                    process->pid);
    return error_remedy(tracer->error, "Try again.");
}

static bool read_registers(struct tracer *tracer)
{
    vec_threads *threads = &tracer->freeze->threads;
    threads->count = 0;
    vec_each (tracee, &tracer->tracees) {
        struct thread_registers thread = {.id = tracee->id};
        struct iovec into = {&thread.registers, sizeof thread.registers};
        if (tracee->state == TRACEE_STOPPED &&
            ptrace(PTRACE_GETREGSET, tracee->id, (void *)NT_PRSTATUS, &into) == 0)
            vec_push(threads, thread);
    }
    return threads->count > 0 || process_exited(tracer->freeze->process, tracer->error);
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    struct freeze *freeze = tracer->freeze;
    tracer->id = (pid_t)syscall(SYS_gettid);
    double start = clock_now();
    freeze->deadline = start + freeze->limit;
    tracer->succeeded =
        stop_all(tracer) && read_registers(tracer) && freeze->while_frozen(freeze, tracer->error);
    vec_each (tracee, &tracer->tracees)
        if (tracee->state == TRACEE_STOPPED)
            ptrace(PTRACE_DETACH, tracee->id, NULL, (void *)(uintptr_t)tracee->signal);
    freeze->seconds = clock_now() - start;
    return NULL;
}

/* pthread_join returns a moment before the kernel lets go of the thread's tracees. */
static void wait_until_gone(pid_t thread)
{
    for (int i = 0; i < 1000 && syscall(SYS_tgkill, getpid(), thread, 0) == 0; i++)
        clock_sleep(50e-6);
}

bool freeze_run(struct freeze *freeze, struct error *error)
{
    /* Ctrl-Z now would leave the target frozen for as long as we are. */
    sigset_t stops;
    sigset_t before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTIN);
    sigaddset(&stops, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &stops, &before);

    /* The tracer is a thread of its own, because its exit releases even a tracee that never
     * stopped, which PTRACE_DETACH can't. */
    struct tracer tracer = {.freeze = freeze, .error = error};
    pthread_t thread;
    int code = pthread_create(&thread, NULL, trace, &tracer);
    if (code == 0) {
        pthread_join(thread, NULL);
        wait_until_gone(tracer.id);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    vec_free(&tracer.tracees);
    map_free(&tracer.known);
    return code == 0 ? tracer.succeeded : error_system(error, code, "cannot start a thread");
}
