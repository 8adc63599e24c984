#include "dumper/schedule/backlog.h"

#include <math.h>
#include <stdio.h>

#include "common/format.h"
#include "dumper/pipeline/room.h"

#define WEIGHING_SECONDS 0.2
#define STALE_SECONDS 1.5
/* A peak's copy waits this long for a higher one. */
#define PEAK_SECONDS 1.0
/* The room must last this long, at the rate at which it is shrinking. */
#define FORESIGHT_SECONDS 5.0
#define FIRST_RETRY_SECONDS 2.0
#define MOST_DOUBLINGS 10
/* The kernel may take this long to free the memory of a process that has ended. */
#define FREEING_SECONDS 3.0
/* What room_check may ask for beyond room_needed, and a little more. */
#define MARGIN (12 * MIB)

static double ready_at(const struct job *job, bool is_ending)
{
    if (is_ending || (job->member->is_gone && job->tries <= 1))
        return 0;
    if (job->tries > 0)
        return job->kept_at + FIRST_RETRY_SECONDS * (1 << MIN(job->tries - 1, MOST_DOUBLINGS));
    return job->kept_at + (job->entry.occasion == OCCASION_PEAK ? PEAK_SECONDS : 0);
}

static void give_up(struct jobs *jobs, struct job *job)
{
    struct error error;
    (void)error_set(&error, "the copy of process %d is lost, as there was no room to decode it",
                    job->entry.pid);
    (void)error_remedy(&error, "With --capture-only it is kept, to be decoded elsewhere.");
    error_report(&error, "pyheapdump");
    job_drop(job);
    jobs->failed++;
}

/* The headroom that there will be, if it goes on shrinking as it has since it was last weighed. */
static uint64_t foresee_room(struct backlog *backlog, const struct limits *limits, bool is_ending)
{
    double now = clock_now();
    double seconds = now - backlog->weighed_at;
    uint64_t spare = limits_our_headroom(limits).spare;
    double lost = (double)(backlog->spare - MIN(backlog->spare, spare));
    backlog->weighed_at = now;
    backlog->spare = spare;
    if (is_ending)
        return spare;
    return (uint64_t)MAX(0, (double)MIN(spare, (uint64_t)INT64_MAX) -
                                lost / seconds * FORESIGHT_SECONDS);
}

static void announce_wait(struct job *job)
{
    if (!job->was_announced)
        fprintf(stderr,
                "pyheapdump: process %d is copied, at an RSS of %s. The copy is kept on disk until "
                "there is room to decode it, or the process has ended.\n",
                job->entry.pid, format_bytes((int64_t)job->entry.rss).text);
    job->was_announced = true;
}

double backlog_advance(struct backlog *backlog, struct jobs *jobs, bool is_ending, bool quiet)
{
    double now = clock_now();
    double next = INFINITY;
    struct job *chosen = NULL;
    if (is_ending && backlog->ending_since == 0)
        backlog->ending_since = now;
    vec_each (job, &jobs->list) {
        if (job->state == JOB_KEPT && job->had_last_try)
            give_up(jobs, job);
        if (job->state != JOB_KEPT)
            continue;
        if (job->tries > 0 && !quiet && !is_ending)
            announce_wait(job);
        next = MIN(next, ready_at(job, is_ending));
        if (ready_at(job, is_ending) <= now &&
            (chosen == NULL || job->entry.rss > chosen->entry.rss))
            chosen = job;
    }
    if (jobs_find(jobs, JOB_WORKING) != NULL || jobs_find(jobs, JOB_COPYING) != NULL)
        return INFINITY;
    if (chosen == NULL)
        return next;
    if (!is_ending && now < backlog->weighed_at + WEIGHING_SECONDS)
        return backlog->weighed_at + WEIGHING_SECONDS;

    /* A process that was paused meanwhile only seems to have stopped growing. */
    bool knows_rate =
        backlog->weighed_at > jobs->paused_at && now - backlog->weighed_at < STALE_SECONDS;
    uint64_t room = foresee_room(backlog, &jobs->roster->limits, is_ending);
    bool has_room = room >= room_needed(&chosen->member->process.status, false) + MARGIN;
    if (is_ending ? has_room || now > backlog->ending_since + FREEING_SECONDS
                  : has_room && knows_rate) {
        chosen->had_last_try = is_ending;
        chosen->was_announced = false;
        job_decode(chosen);
    } else if (!has_room && !quiet && !is_ending) {
        announce_wait(chosen);
    }
    return now + WEIGHING_SECONDS;
}
