/* The pool of workers. A budget says how many there may be, so whatever has the budget has the
 * pool; a NULL budget has one worker.
 *
 * The thread that hands out work is the first worker. The others last only as long as that work, so
 * they have its priority, and none is alive at a fork. A thread that can't be started, or that the
 * budget has no room for, only means fewer workers. No result may depend on how many there were. */
#ifndef COMMON_POOL_H
#define COMMON_POOL_H

#include "common/budget.h"

/* Beyond this many, the memory's bandwidth and the stages that are serial set the time. */
#define POOL_MOST_WORKERS 32

/* How many workers there is room for now, if each needs so many bytes of its own; at least 1. */
unsigned pool_size(const struct budget *budget, uint64_t worker_bytes);

typedef void pool_task(void *context, size_t index);

/* Calls `task` for each index below `count`, and waits for all. `worker_bytes` is as above. Tasks
 * are begun in order, so one may wait for an earlier one. A task may hand out work in its turn,
 * which gets only the workers that are idle. */
void pool_run(struct budget *budget, uint64_t worker_bytes, size_t count, pool_task *task,
              void *context);

typedef void pool_call(void *context);

/* Makes the two calls at once, or with one worker in this order. */
void pool_run_pair(struct budget *budget, pool_call *first, pool_call *second, void *context);

/* Tasks whose results are to be taken in order. */
struct pool_sequence {
    size_t count;
    uint64_t result_bytes;                      /* about the most that a task and its result take */
    void *(*make)(void *context, size_t index); /* never returns NULL */
    void (*take)(void *context, void *result);  /* by one worker at a time */
    pool_call *beside; /* other work for the meantime, which is begun first; or NULL */
};

/* A slow task holds up no others, for as long as the budget has room for their results. */
void pool_run_sequence(struct budget *budget, const struct pool_sequence *sequence, void *context);

/* Makes the call at a low priority, which its workers and child processes inherit, and waits for
 * it. The caller keeps its own priority, which it could not raise again. Where threads are too
 * scarce for that, the caller makes the call itself. */
void pool_run_lowered(pool_call *call, void *context);

#endif
