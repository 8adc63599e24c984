/* Dumps on triggers and in a series, for as long as the processes last. The supervisor only looks,
 * pauses and waits, so it is small, and has no more than the usual OOM score. */
#ifndef DUMPER_SCHEDULE_SUPERVISOR_H
#define DUMPER_SCHEDULE_SUPERVISOR_H

#include "dumper/schedule/launch.h"
#include "dumper/schedule/levels.h"
#include "dumper/schedule/schedule.h"

/* When to dump, and what to keep. */
struct plan {
    struct levels levels;
    bool at_peak;
    double every;   /* 0 for no series */
    uint64_t count; /* of its rounds; 0 for no end */
    uint64_t keep;  /* 0 for all */
    bool children;
};

static inline bool plan_has_triggers(const struct plan *plan)
{
    return plan->at_peak || plan->levels.count > 0;
}

struct supervision {
    const struct schedule *schedule;
    const struct plan *plan;
    pid_t pid;                 /* the process, or the top of the tree; 0 for a command */
    struct launched *launched; /* or NULL */
    bool quiet;
    /* Called with the schedule's context when all is ready, and before the first look; or NULL. */
    void (*begin)(const void *context, pid_t pid);
};

struct outcome {
    uint64_t written;
    uint64_t failed;
    size_t processes;             /* that were followed */
    uint64_t highest_rss;         /* of any of them */
    uint64_t highest_passed_over; /* of a process below them that was not */
    size_t kept;                  /* files */
    struct text highest_file;     /* the one that stays and has the highest RSS, or "" */
    uint64_t rss_of_file;
    uint64_t too_late;  /* triggers whose process ended before it was copied */
    bool was_oom_kill;  /* in their cgroup, meanwhile */
    int signal;         /* that ended the run, or 0 */
    bool was_cut_short; /* by the end of the one process, which `end` explains */
    struct error end;
};

static inline void outcome_free(struct outcome *outcome)
{
    text_free(&outcome->highest_file);
}

#define AUTO_OUTCOME CLEANUP(outcome_free) struct outcome

/* Returns when the processes or the command have ended, when nothing is left to wait for, or after
 * Ctrl-C; and in each case when the copies have been decoded. A dump that fails is reported as it
 * happens. Returns false only if it could not begin. */
bool supervisor_run(const struct supervision *supervision, struct outcome *outcome,
                    struct error *error);

#endif
