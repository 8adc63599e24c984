#include "dumper/schedule/isolate.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t isolate_fork(void)
{
    pid_t parent = getpid();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILED);
    return child;
}

void isolate_report_signal(int signal, const struct limits *limits)
{
    struct error error;
    if (signal == SIGPIPE) /* nobody reads our output any more */
        raise(SIGPIPE);
    if (signal == SIGKILL && limits_oom_kill(limits) != OOM_KILL_NONE) {
        (void)error_set(&error, "the OOM killer ended a dump");
        (void)error_remedy(&error, "Let it take less, with --max-memory, or dump from the host.");
    } else {
        (void)error_set(&error, "a dump was ended by signal %d", signal);
    }
    error_report(&error, "pyheapdump");
}

bool isolate_run(bool (*work)(void *context, struct error *error), void *context)
{
    AUTO_LIMITS limits;
    limits_open(&limits, "", getpid());
    struct error error;
    int status = 0;
    pid_t child = isolate_fork();
    if (child == 0) {
        limits_close(&limits);
        limits_volunteer_for_oom();
        status = work(context, &error) ? EXIT_DONE : error_report(&error, "pyheapdump");
        fflush(stdout);
        _exit(status);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        (void)error_system(&error, errno, "cannot start a process for the dump");
        error_report(&error, "pyheapdump");
        return false;
    }
    if (WIFSIGNALED(status))
        isolate_report_signal(WTERMSIG(status), &limits);
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_DONE;
}
