#include "dumper/schedule/jobs.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/schedule/isolate.h"
#include "dumper/schedule/keeper.h"

/* A dump that failed may have paused the process all the while, and the next may fail alike. So the
 * process gets this many times as long to run, and twice that after each further failure. */
#define LEAST_REST 4
#define MOST_DOUBLINGS 4
/* What fails a trigger's copy at once, such as another tracer, may take a while to pass. */
#define LEAST_TRIGGER_REST 1.0
#define MOST_TRIGGER_DOUBLINGS 10
/* A level is given up after so many failures in a row. */
#define MOST_FAILURES 5

static void count_failure(struct jobs *jobs, const struct job *job)
{
    struct roster_member *member = job->member;
    double now = clock_now();
    double rest = LEAST_REST * MIN(now - job->started, jobs->schedule->settings->max_pause);
    /* Next to a limit, a peak's last step may have no room. The one before it is near enough. */
    jobs->failed +=
        job->entry.occasion != OCCASION_PEAK || job->state != JOB_COPYING || !member->peak.has_copy;
    if (job->entry.occasion == OCCASION_SERIES) {
        member->rests_until = now + rest * (1 << MIN(member->failures, MOST_DOUBLINGS));
        member->failures++;
    } else if (job->state == JOB_COPYING) {
        member->rests_until = now + MAX(rest, LEAST_TRIGGER_REST) *
                                        (1 << MIN(member->failures, MOST_TRIGGER_DOUBLINGS));
        member->spent &= ++member->failures < MOST_FAILURES ? ~job->levels : ~0U;
    }
}

/* The supervisor decides what a signal means for its jobs. */
static void shelter(const struct jobs *jobs)
{
    const int held[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        sigaddset(&signals, held[i]);
    if (jobs->beside_command)
        setpgid(0, 0);
    else
        sigprocmask(SIG_SETMASK, &signals, NULL);
}

static bool start_process(const struct jobs *jobs, struct job *job, const struct order *order)
{
    int pauses[] = {-1, -1};
    int reports[] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pauses) == 0 &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, reports) == 0)
        job->pid = isolate_fork();
    if (job->pid == 0) {
        shelter(jobs);
        AUTO_TEXT path = {0};
        shelf_append_path(&jobs->shelf, &job->entry, &path);
        struct turn turn = {&order->member->process, text_string(&path), order->ends_series,
                            .trigger = order->trigger};
        keeper_run((struct keeper_input){jobs->schedule, turn, job->state == JOB_COPYING, pauses[1],
                                         reports[1]});
    }
    file_close(&pauses[1]);
    file_close(&reports[1]);
    job->pauses = pauses[0];
    job->reports = reports[0];
    return job->pid > 0;
}

static void grant_pause(struct jobs *jobs, struct job *job)
{
    if (!proxy_grant((struct grant){job->pid, job->pauses, jobs->interruption},
                     &job->member->process, jobs->schedule->settings->max_pause))
        job->state = JOB_DROPPED;
    jobs->paused_at = clock_now();
}

static void close_sockets(struct job *job)
{
    file_close(&job->pauses);
    file_close(&job->reports);
}

/* Before an exec, the same id may have had files, and may have some to come. */
static uint64_t find_last_number(const struct jobs *jobs, pid_t pid)
{
    uint64_t last = shelf_last_number(&jobs->shelf, pid);
    vec_each (job, &jobs->list)
        last = job->entry.pid == pid ? MAX(last, job->entry.number) : last;
    return last;
}

void jobs_start(struct jobs *jobs, struct order order)
{
    struct roster_member *member = order.member;
    if (member->number == 0)
        member->number = find_last_number(jobs, member->process.pid);
    struct job job = {
        .pid = -1,
        .member = member,
        .entry = {member->process.pid, member->since, ++member->number, order.occasion,
                  .rss = member->now.rss},
        .levels = order.levels,
        .state = order.occasion == OCCASION_SERIES ? JOB_WORKING : JOB_COPYING,
        .started = clock_now(),
    };
    member->spent |= order.levels;
    if (!start_process(jobs, &job, &order)) {
        struct error error;
        (void)error_system(&error, errno, "cannot start a process for the dump");
        error_report(&error, "pyheapdump");
        close_sockets(&job);
        count_failure(jobs, &job);
        return;
    }
    if (job.state == JOB_COPYING)
        grant_pause(jobs, &job);
    else
        job.worker = job.pid;
    member->jobs++;
    descendants_ignore(&jobs->roster->descendants, job.pid);
    vec_push(&jobs->list, job);
}

void jobs_list_sockets(const struct jobs *jobs, vec_pollfd *sockets)
{
    vec_each (job, &jobs->list) {
        vec_push(sockets, (struct pollfd){job->pauses, POLLIN, 0});
        vec_push(sockets, (struct pollfd){job->reports, POLLIN, 0});
    }
}

static void note_copy(struct jobs *jobs, struct job *job, const struct report *report)
{
    struct roster_member *member = job->member;
    member->failures = 0;
    job->entry.rss = report->copy.rss;
    job->entry.is_peak =
        jobs->at_peak && peak_note_copy(&member->peak, report->copy, report->paused);
    jobs->roster->highest = MAX(jobs->roster->highest, report->copy.rss);
}

static void take_reports(struct jobs *jobs, struct job *job)
{
    struct report report;
    ssize_t got;
    while ((got = recv(job->reports, &report, sizeof report, MSG_DONTWAIT)) > 0) {
        if (job->state == JOB_DROPPED)
            continue;
        if (report.kind == REPORT_COPIED)
            note_copy(jobs, job, &report);
        job->worker = report.decoder;
        job->state = report.decoder != 0 ? JOB_WORKING : JOB_KEPT;
        job->kept_at = clock_now();
    }
    if (got == 0 || errno != EAGAIN)
        file_close(&job->reports);
}

void jobs_serve(struct jobs *jobs, const struct pollfd *sockets)
{
    vec_each (job, &jobs->list) {
        bool wants_pause = false;
        if (sockets++->revents != 0 && !proxy_take_request(job->pauses, &wants_pause))
            file_close(&job->pauses);
        if (wants_pause && job->state != JOB_DROPPED)
            grant_pause(jobs, job);
        if (sockets++->revents != 0)
            take_reports(jobs, job);
    }
}

/* One that was dropped may have finished just before. */
static bool has_written(const struct jobs *jobs, const struct job *job, int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == EXIT_DONE;
    AUTO_TEXT path = {0};
    shelf_append_path(&jobs->shelf, &job->entry, &path);
    return access(text_string(&path), F_OK) == 0;
}

static void settle(struct jobs *jobs, struct job *job, int status)
{
    take_reports(jobs, job);
    if (has_written(jobs, job, status)) {
        jobs->written++;
        job->member->failures = 0;
        shelf_add(&jobs->shelf, job->entry);
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == KEEPER_TOO_LATE) {
        jobs->too_late += job->state == JOB_COPYING;
        job->member->rests_until = clock_now() + LEAST_TRIGGER_REST;
        roster_confirm(jobs->roster, job->member);
    } else if (job->state != JOB_DROPPED) {
        if (WIFSIGNALED(status))
            isolate_report_signal(WTERMSIG(status), &jobs->roster->limits);
        count_failure(jobs, job);
    }
}

void jobs_note_exit(struct jobs *jobs, pid_t pid, int status)
{
    shelf_note_exit(&jobs->shelf, pid);
    vec_each (job, &jobs->list) {
        if (job->pid != pid)
            continue;
        job->pid = 0;
        settle(jobs, job, status);
        job->member->jobs--;
        close_sockets(job);
        memmove(job, job + 1, (size_t)(vec_last(&jobs->list) - job) * sizeof *job);
        jobs->list.count--;
        return;
    }
}

struct job *jobs_find(const struct jobs *jobs, enum job_state state)
{
    vec_each (job, &jobs->list)
        if (job->state == state)
            return job;
    return NULL;
}

void job_decode(struct job *job)
{
    job->state = JOB_WORKING;
    job->tries++;
    send(job->reports, "", 1, MSG_NOSIGNAL);
}

void job_drop(struct job *job)
{
    job->state = JOB_DROPPED;
    if (job->pid > 0)
        kill(job->pid, SIGKILL);
}

void job_interrupt(struct job *job)
{
    if (job->entry.occasion == OCCASION_SERIES) {
        job->member->is_owed = true;
        job_drop(job);
    } else if (job->worker != 0 && job->worker != job->pid) {
        kill(job->worker, SIGKILL);
    }
}

uint64_t jobs_weigh(const struct jobs *jobs)
{
    uint64_t bytes = 0;
    vec_each (job, &jobs->list) {
        AUTO_TEXT status = {0};
        if (job->worker != 0 && file_read_text(&status, "/proc/%d/status", job->worker))
            bytes += (proc_field(text_string(&status), "RssAnon:", 10) +
                      proc_field(text_string(&status), "RssShmem:", 10)) *
                     KIB;
    }
    return bytes;
}

void jobs_free(struct jobs *jobs)
{
    vec_each (job, &jobs->list) {
        job_drop(job);
        close_sockets(job);
    }
    vec_free(&jobs->list);
    shelf_free(&jobs->shelf);
}
