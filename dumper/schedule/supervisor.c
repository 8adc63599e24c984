#include "dumper/schedule/supervisor.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/signals.h"
#include "dumper/schedule/backlog.h"
#include "dumper/schedule/rounds.h"
#include "dumper/schedule/triggers.h"

/* How soon a series notices, between two dumps, that its process has ended. */
#define LONGEST_NAP 1.0
/* A command's series begins no later than this. Before, there is little but its imports. */
#define STARTING_SECONDS 1.0

struct supervisor {
    const struct supervision *given;
    struct roster roster;
    struct jobs jobs;
    struct triggers triggers;
    struct rounds rounds;
    struct backlog backlog;
    int signals;
    int ending_signal;
    bool is_ending; /* no more is copied */
    bool has_warned;
};

static void supervisor_free(struct supervisor *supervisor)
{
    jobs_free(&supervisor->jobs);
    roster_free(&supervisor->roster);
    file_close(&supervisor->signals);
    file_close(&supervisor->jobs.interruption);
}

static bool open_signals(struct supervisor *supervisor, struct error *error)
{
    sigset_t signals;
    sigfillset(&signals);
    if (supervisor->given->launched == NULL) {
        signals = signals_that_end();
        supervisor->jobs.interruption = signalfd(-1, &signals, SFD_CLOEXEC);
        sigaddset(&signals, SIGCHLD);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    supervisor->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return supervisor->signals >= 0 || error_system(error, errno, "cannot wait for signals");
}

static struct job *find_highest_copy(const struct jobs *jobs)
{
    struct job *highest = NULL;
    vec_each (job, &jobs->list)
        if (job->state != JOB_DROPPED && job->entry.occasion != OCCASION_SERIES &&
            (highest == NULL || job->entry.rss > highest->entry.rss))
            highest = job;
    return highest;
}

/* A series's dump can be made again, and so is not waited for. Once the run is ending, Ctrl-C gives
 * up the copies. Another signal spares the highest: systemd sends one right after an OOM kill. */
static void end_on(struct supervisor *supervisor, int signal)
{
    const struct job *spared = signal != SIGINT ? find_highest_copy(&supervisor->jobs) : NULL;
    vec_each (job, &supervisor->jobs.list)
        if (job != spared && (supervisor->is_ending || job->entry.occasion == OCCASION_SERIES))
            job_drop(job);
    if (find_highest_copy(&supervisor->jobs) != NULL && !supervisor->given->quiet)
        fputs("pyheapdump: decoding what has been copied; Ctrl-C now gives that up\n", stderr);
    supervisor->ending_signal = signal;
    supervisor->is_ending = true;
}

/* The signals come first: a Ctrl-C that has ended the command is not yet one for us. */
static void take_signals(struct supervisor *supervisor)
{
    struct launched *launched = supervisor->given->launched;
    for (struct signalfd_siginfo info; read(supervisor->signals, &info, sizeof info) > 0;) {
        if (launched != NULL)
            launch_relay(launched, &info);
        int signal = (int)info.ssi_signo;
        if ((launched == NULL || launched->has_ended) &&
            (signal == SIGINT || signal == SIGTERM || signal == SIGHUP))
            end_on(supervisor, signal);
    }
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (launched != NULL && child == launched->pid)
            *launched = (struct launched){child, true, status};
        jobs_note_exit(&supervisor->jobs, child, status);
    }
    supervisor->is_ending |= launched != NULL && launched->has_ended;
}

static void wait_until(struct supervisor *supervisor, double time)
{
    AUTO_VEC vec_pollfd sockets = {0};
    vec_push(&sockets, (struct pollfd){supervisor->signals, POLLIN, 0});
    jobs_list_sockets(&supervisor->jobs, &sockets);
    double seconds = MIN(MAX(time - clock_now(), 0), LONGEST_NAP);
    if (poll(sockets.items, sockets.count, (int)ceil(seconds * 1e3)) <= 0)
        return;
    jobs_serve(&supervisor->jobs, sockets.items + 1);
    if (sockets.items[0].revents != 0)
        take_signals(supervisor);
}

static void warn_of_group_kill(struct supervisor *supervisor)
{
    supervisor->has_warned = true;
    if (plan_has_triggers(supervisor->given->plan) &&
        !supervisor->given->schedule->settings->capture_only &&
        limits_die_together(&supervisor->roster.limits))
        fputs(
            "pyheapdump: warning: an OOM kill would end this whole cgroup, and lose a copy that is "
            "not yet decoded.\n  With --capture-only, and a directory on a volume, it is kept.\n",
            stderr);
}

/* Returns when to look again. */
static double look(struct supervisor *supervisor)
{
    struct roster *roster = &supervisor->roster;
    double next = INFINITY;
    roster_look(roster);
    if (roster->admitted > 0 && !supervisor->has_warned)
        warn_of_group_kill(supervisor);
    if (supervisor->given->launched == NULL && roster_is_over(roster)) {
        supervisor->is_ending = true;
        return 0;
    }
    if (plan_has_triggers(supervisor->given->plan))
        next = clock_now() + triggers_check(&supervisor->triggers, &supervisor->jobs);
    return MIN(next, roster->next_search);
}

static bool is_done(const struct supervisor *supervisor)
{
    return supervisor->jobs.list.count == 0 &&
           (supervisor->is_ending ||
            (supervisor->given->launched == NULL &&
             rounds_are_over(&supervisor->rounds, &supervisor->roster) &&
             triggers_are_spent(&supervisor->triggers, &supervisor->jobs)));
}

static void supervise(struct supervisor *supervisor)
{
    struct jobs *jobs = &supervisor->jobs;
    while (!is_done(supervisor)) {
        double next = supervisor->is_ending ? INFINITY : look(supervisor);
        double decoding = backlog_advance(&supervisor->backlog, jobs, supervisor->is_ending,
                                          supervisor->given->quiet);
        double series = supervisor->is_ending || supervisor->backlog.wants_turn
                            ? INFINITY
                            : rounds_advance(&supervisor->rounds, jobs);
        if (!is_done(supervisor))
            wait_until(supervisor, MIN(next, MIN(decoding, series)));
    }
}

static void conclude(struct supervisor *supervisor, struct outcome *outcome)
{
    struct roster *roster = &supervisor->roster;
    const struct jobs *jobs = &supervisor->jobs;
    *outcome =
        (struct outcome){jobs->written,
                         jobs->failed,
                         roster->admitted,
                         roster->highest,
                         roster->highest_passed_over,
                         jobs->shelf.entries.count,
                         .was_oom_kill = limits_oom_kill(&roster->limits) == OOM_KILL_IN_GROUP,
                         .too_late = jobs->too_late,
                         .signal = supervisor->ending_signal};
    const struct entry *highest = shelf_highest(&jobs->shelf);
    if (highest != NULL) {
        shelf_append_path(&jobs->shelf, highest, &outcome->highest_file);
        outcome->rss_of_file = highest->rss;
    }
    bool is_complete = !plan_has_triggers(supervisor->given->plan) &&
                       jobs->written + jobs->failed == supervisor->rounds.count;
    outcome->was_cut_short = roster->scope == ROSTER_ONE && roster_is_over(roster) && !is_complete;
    if (outcome->was_cut_short)
        process_is_gone(&roster->members.items[0]->process, &outcome->end);
}

bool supervisor_run(const struct supervision *supervision, struct outcome *outcome,
                    struct error *error)
{
    const struct plan *plan = supervision->plan;
    const struct schedule *schedule = supervision->schedule;
    const bool has_command = supervision->launched != NULL;
    CLEANUP(supervisor_free)
    struct supervisor supervisor = {
        .given = supervision,
        .roster.descendants = DESCENDANTS_CLOSED,
        .jobs = {schedule,
                 &supervisor.roster,
                 {schedule->directory, schedule_suffix(schedule), .keep = plan->keep},
                 plan->at_peak,
                 has_command,
                 .interruption = -1},
        .triggers = triggers_start(&plan->levels),
        .rounds = {plan->every, plan->count,
                   .next = has_command ? clock_now() + MIN(plan->every, STARTING_SECONDS) : 0},
        .signals = -1,
    };
    enum roster_scope scope = plan->children ? ROSTER_TREE
                              : has_command  ? ROSTER_TOPMOST
                                             : ROSTER_ONE;
    if (!open_signals(&supervisor, error) ||
        !roster_open(&supervisor.roster, has_command ? getpid() : supervision->pid, scope, error))
        return false;
    if (supervision->begin != NULL)
        supervision->begin(schedule->context, supervision->pid);
    supervise(&supervisor);
    conclude(&supervisor, outcome);
    return true;
}
