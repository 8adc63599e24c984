#include "dumper/schedule/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/signals.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128,
};

static _Noreturn void become(char *const *words)
{
    execvp(words[0], words);
    int code = errno;
    struct error error;
    (void)error_system(&error, code, "cannot run %s", words[0]);
    if (code == ENOENT && strchr(words[0], ' ') != NULL)
        (void)error_remedy(&error, "Give the command without quotes around it all.");
    error_report(&error, "pyheapdump");
    _exit(code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Whoever is at the other end of the command's streams must see them end when it closes them. And
 * no file that we open may take the place of one that was closed from the start. */
static void leave_streams(void)
{
    int nothing = open("/dev/null", O_RDWR);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        dup2(nothing, STDERR_FILENO);
    dup2(nothing, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
}

bool launch_start(struct launched *launched, char *const *words, struct error *error)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    /* Under Yama, only what stays below us can be traced. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *launched = (struct launched){.pid = fork()};
    if (launched->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        become(words);
    }
    if (launched->pid < 0)
        return error_system(error, errno, "cannot start %s", words[0]);
    leave_streams();
    return true;
}

static bool is_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* A terminal signals the whole group, but for a hangup, of which it tells the session's leader. */
static bool has_reached(const struct launched *launched, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    if (info->ssi_code != SI_KERNEL || getpgid(launched->pid) != getpgrp())
        return false;
    return signal == SIGHUP || signal == SIGCONT
               ? getsid(0) != getpid()
               : signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || is_stop(signal);
}

void launch_relay(const struct launched *launched, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    pid_t sender = (pid_t)signal->ssi_pid;
    if (number == SIGCHLD || sender == getpid()) /* as for a write to a closed pipe */
        return;
    if (!launched->has_ended && sender != launched->pid && !has_reached(launched, signal))
        kill(launched->pid, number);
    if (is_stop(number)) /* the shell waits for us, and not for the command */
        signals_suffer(number);
}

int launch_wait(struct launched *launched)
{
    if (!launched->has_ended)
        launched->has_ended = waitpid(launched->pid, &launched->status, 0) > 0;
    return WIFSIGNALED(launched->status) ? EXIT_BY_SIGNAL + WTERMSIG(launched->status)
                                         : WEXITSTATUS(launched->status);
}
