/* The dumps that are under way, as the supervisor sees them. Each has a process of its own: see
 * keeper.h. The supervisor pauses their targets for them, and so only one at a time. */
#ifndef DUMPER_SCHEDULE_JOBS_H
#define DUMPER_SCHEDULE_JOBS_H

#include <poll.h>

#include "dumper/schedule/roster.h"
#include "dumper/schedule/schedule.h"
#include "dumper/schedule/shelf.h"

enum job_state {
    JOB_COPYING, /* on a trigger */
    JOB_KEPT,
    JOB_WORKING, /* decoding, or any part of a series's dump */
    JOB_DROPPED, /* we have killed it, and its end is no failure */
};

struct job {
    pid_t pid;
    int pauses; /* the two sockets of keeper.h, or -1 once they are closed */
    int reports;
    struct roster_member *member;
    struct entry entry;
    unsigned levels; /* the set that it is for */
    enum job_state state;
    pid_t worker; /* the process that takes memory while it works, or 0 */
    double started;
    /* For backlog.h. */
    double kept_at;
    unsigned tries;
    bool had_last_try;
    bool was_announced;
};

struct jobs {
    const struct schedule *schedule;
    struct roster *roster;
    struct shelf shelf;
    bool at_peak;
    bool beside_command; /* their processes must not get the signals that are meant for that */
    int interruption;    /* as for proxy_grant */
    VEC(struct job) list;
    double paused_at; /* when the last pause ended */
    uint64_t written;
    uint64_t failed;
    uint64_t too_late; /* triggers whose process ended before it was copied */
};

struct order {
    struct roster_member *member;
    enum occasion occasion;
    const char *trigger;
    unsigned levels;
    bool ends_series;
};

/* On a trigger, the process is paused at once, and this returns when it runs again. */
void jobs_start(struct jobs *jobs, struct order order);

typedef VEC(struct pollfd) vec_pollfd;

/* Appends two for each job. The second takes them after poll, and does what they ask. */
void jobs_list_sockets(const struct jobs *jobs, vec_pollfd *sockets);
void jobs_serve(struct jobs *jobs, const struct pollfd *sockets);
/* For a child that has been reaped, which need not be a job's. */
void jobs_note_exit(struct jobs *jobs, pid_t pid, int status);

/* The first in that state, or NULL. */
struct job *jobs_find(const struct jobs *jobs, enum job_state state);
void job_decode(struct job *job);
void job_drop(struct job *job);
/* Frees the memory that a working job has taken. A copy on disk stays, and a series's is owed
 * again.
 */
void job_interrupt(struct job *job);
/* The anonymous memory of the working jobs. */
uint64_t jobs_weigh(const struct jobs *jobs);
void jobs_free(struct jobs *jobs);

#endif
