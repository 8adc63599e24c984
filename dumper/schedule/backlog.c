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

/* No process takes this much before the guard of a decoder notices. */
#define PLENTY (4 * GIB)
/* Each takes a process, and disk. Workers can come and go faster than they are decoded. */
#define MOST_KEPT 32

static bool is_superseded(const struct jobs *jobs, const struct entry *entry)
{
    vec_each (other, &jobs->list)
        if (other->state != JOB_DROPPED && entry_supersedes(&other->entry, entry))
            return true;
    vec_each (other, &jobs->shelf.entries)
        if (entry_supersedes(other, entry))
            return true;
    /* The peak had passed before the process was stopped. */
    return entry->occasion == OCCASION_PEAK && !entry->is_peak;
}

static bool outranks(const struct jobs *jobs, const struct entry *entry, uint64_t rss)
{
    return entry->occasion != OCCASION_SERIES && entry->rss > rss && !is_superseded(jobs, entry);
}

bool backlog_has_place(const struct jobs *jobs, uint64_t rss)
{
    uint64_t higher = 0;
    if (jobs->shelf.keep == 0)
        return true;
    vec_each (job, &jobs->list)
        higher += job->state != JOB_DROPPED && outranks(jobs, &job->entry, rss);
    vec_each (entry, &jobs->shelf.entries)
        higher += outranks(jobs, entry, rss);
    return higher < jobs->shelf.keep;
}

static void prune(struct backlog *backlog, struct jobs *jobs)
{
    struct job *lowest = NULL;
    size_t kept = 0;
    vec_each (job, &jobs->list) {
        if (job->state == JOB_KEPT &&
            (is_superseded(jobs, &job->entry) || !backlog_has_place(jobs, job->entry.rss)))
            job_drop(job);
        if (job->state == JOB_KEPT && (kept++ == 0 || job->entry.rss < lowest->entry.rss))
            lowest = job;
    }
    if (kept <= MOST_KEPT)
        return;
    job_drop(lowest);
    if (!backlog->has_overflowed)
        fprintf(
            stderr,
            "pyheapdump: warning: %d copies are waiting to be decoded, so the lowest in RSS are "
            "dropped\n",
            MOST_KEPT);
    backlog->has_overflowed = true;
}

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
    (void)error_set(&error, "the copy of process %d is lost, as it could not be decoded",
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
                "pyheapdump: process %d is copied, at an RSS of %s. The copy is kept on disk, "
                "and is decoded when there is room, or once the process has ended.\n",
                job->entry.pid, format_bytes((int64_t)job->entry.rss).text);
    job->was_announced = true;
}

static void try_decoding(struct backlog *backlog, const struct jobs *jobs, struct job *job,
                         bool quiet)
{
    const bool is_ending = backlog->ending_since != 0;
    double now = clock_now();
    /* A process that was paused meanwhile only seems to have stopped growing. */
    bool knows_rate =
        backlog->weighed_at > jobs->paused_at && now - backlog->weighed_at < STALE_SECONDS;
    uint64_t room = foresee_room(backlog, &jobs->roster->limits, is_ending);
    uint64_t needed = room_needed(&job->member->process.status, false) + MARGIN;
    backlog->lacks_room = room < needed;
    if (is_ending ? room >= needed || now > backlog->ending_since + FREEING_SECONDS
                  : room >= (knows_rate ? needed : needed + PLENTY)) {
        job->had_last_try = is_ending;
        job->was_announced = false;
        job_decode(job);
    } else if (room < needed && !quiet && !is_ending) {
        announce_wait(job);
    }
}

double backlog_advance(struct backlog *backlog, struct jobs *jobs, bool is_ending, bool quiet)
{
    double now = clock_now();
    double next = INFINITY;
    struct job *chosen = NULL;
    prune(backlog, jobs);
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
    if (chosen != NULL && (is_ending || now >= backlog->weighed_at + WEIGHING_SECONDS))
        try_decoding(backlog, jobs, chosen, quiet);
    backlog->wants_turn = chosen != NULL && !backlog->lacks_room;
    return chosen != NULL ? backlog->weighed_at + WEIGHING_SECONDS : next;
}
