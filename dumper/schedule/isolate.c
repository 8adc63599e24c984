#include "dumper/schedule/isolate.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dumper/process/limits.h"

static _Noreturn void run_child(bool (*work)(void *, struct error *), void *context, pid_t parent)
{
    struct error error;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILED);
    int status = work(context, &error) ? EXIT_DONE : error_report(&error, "pyheapdump");
    fflush(stdout);
    _exit(status);
}

static void explain_signal(int signal, const struct limits *limits, struct error *error)
{
    if (signal == SIGKILL && limits_oom_kill(limits) != OOM_KILL_NONE) {
        (void)error_set(error, "the OOM killer ended a dump");
        (void)error_remedy(error, "Let it take less, with --max-memory, or dump from the host.");
    } else {
        (void)error_set(error, "a dump was ended by signal %d", signal);
    }
}

bool isolate_run(bool (*work)(void *context, struct error *error), void *context)
{
    pid_t parent = getpid();
    AUTO_LIMITS limits;
    limits_open(&limits, "", parent);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        limits_close(&limits);
        run_child(work, context, parent);
    }
    struct error error;
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        (void)error_system(&error, errno, "cannot start a process for the dump");
    } else if (WIFEXITED(status)) {
        return WEXITSTATUS(status) == EXIT_DONE;
    } else {
        if (WTERMSIG(status) == SIGPIPE) /* nobody reads our output any more */
            raise(SIGPIPE);
        explain_signal(WTERMSIG(status), &limits, &error);
    }
    error_report(&error, "pyheapdump");
    return false;
}
