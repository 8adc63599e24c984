#include "common/pool.h"

#include <unistd.h>

#include "common/memory.h"
#include "common/parallel.h"

/* A busy process at the usual priority then gets nine tenths of a processor that we share with it.
 * Any lower, and a dump beside it would hardly end. */
#define LOWERING 10
/* What a thread touches of its stack and of malloc's arena, and what the kernel keeps for it. */
#define THREAD_BYTES (512 * KIB)
/* What a dump keeps outside its budget is enough for this many. */
#define UNBUDGETED_WORKERS 2

unsigned pool_size(const struct budget *budget, uint64_t worker_bytes)
{
    if (budget == NULL || budget->workers == 0)
        return 1;
    /* Most of what is spare is left for the work itself. */
    uint64_t affordable = budget_spare(budget) / 4 / (THREAD_BYTES + worker_bytes);
    return (unsigned)MIN(MIN(budget->workers, POOL_MOST_WORKERS), UNBUDGETED_WORKERS + affordable);
}

struct work {
    struct budget *budget;
    pool_task *task;
    void *context;
    size_t count;
    _Atomic size_t next;
};

static void take_tasks(struct work *work)
{
    for (size_t index; (index = work->next++) < work->count;)
        work->task(work->context, index);
}

static void *help(void *argument)
{
    struct work *work = argument;
    take_tasks(work);
    work->budget->helpers--;
    return NULL;
}

static bool start_helper(struct work *work, unsigned size, pthread_t *thread)
{
    if (++work->budget->helpers < size && parallel_start(thread, help, work) == 0)
        return true;
    work->budget->helpers--;
    return false;
}

void pool_run(struct budget *budget, uint64_t worker_bytes, size_t count, pool_task *task,
              void *context)
{
    struct work work = {budget, task, context, .count = count};
    pthread_t threads[POOL_MOST_WORKERS];
    unsigned size = pool_size(budget, worker_bytes);
    size_t started = 0;
    while (started + 1 < MIN(size, count) && start_helper(&work, size, &threads[started]))
        started++;
    take_tasks(&work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

struct pair {
    pool_call *calls[2];
    void *context;
};

static void call_one(void *context, size_t index)
{
    const struct pair *pair = context;
    pair->calls[index](pair->context);
}

void pool_run_pair(struct budget *budget, pool_call *first, pool_call *second, void *context)
{
    pool_run(budget, 0, 2, call_one, &(struct pair){{first, second}, context});
}

struct queue {
    const struct pool_sequence *sequence;
    const struct budget *budget;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    /* By task, and one more: NULL until it is made, and from when it is being taken. */
    void **results;
    size_t taken;
};

static void wait_for_room(struct queue *queue, size_t index)
{
    pthread_mutex_lock(&queue->lock);
    while (index - queue->taken >= UNBUDGETED_WORKERS + budget_spare(queue->budget) / 4 /
                                                            MAX(queue->sequence->result_bytes, 1))
        pthread_cond_wait(&queue->advanced, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

/* Whoever has the result that is due takes it, and those that were waiting for it. */
static void hand_in(struct queue *queue, size_t index, void *result)
{
    pthread_mutex_lock(&queue->lock);
    queue->results[index] = result;
    while ((result = queue->results[queue->taken]) != NULL) {
        queue->results[queue->taken] = NULL;
        pthread_mutex_unlock(&queue->lock);
        queue->sequence->take(queue->context, result);
        pthread_mutex_lock(&queue->lock);
        queue->taken++;
        pthread_cond_broadcast(&queue->advanced);
    }
    pthread_mutex_unlock(&queue->lock);
}

static void run_in_sequence(void *context, size_t task)
{
    struct queue *queue = context;
    const struct pool_sequence *sequence = queue->sequence;
    if (task > 0) {
        wait_for_room(queue, task - 1);
        hand_in(queue, task - 1, sequence->make(queue->context, task - 1));
    } else if (sequence->beside != NULL) {
        sequence->beside(queue->context);
    }
}

void pool_run_sequence(struct budget *budget, const struct pool_sequence *sequence, void *context)
{
    AUTO_FREE void **results = NEW_ARRAY(budget, void *, sequence->count + 1);
    struct queue queue = {
        sequence, budget, context, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, results, 0};
    pool_run(budget, sequence->result_bytes, 1 + sequence->count, run_in_sequence, &queue);
}

struct lowered {
    pool_call *call;
    void *context;
    bool was_made;
};

static void *do_nothing(void *argument)
{
    return argument;
}

/* The call may need a child process, so it must not run on the last task that a limit allows. */
static void *run_lowered(void *argument)
{
    struct lowered *lowered = argument;
    (void)!nice(LOWERING); /* Linux keeps one for each thread */
    pthread_t spare;
    if (parallel_start(&spare, do_nothing, NULL) != 0)
        return NULL;
    pthread_join(spare, NULL);
    lowered->call(lowered->context);
    lowered->was_made = true;
    return NULL;
}

void pool_run_lowered(pool_call *call, void *context)
{
    struct lowered lowered = {call, context, false};
    pthread_t thread;
    if (parallel_start(&thread, run_lowered, &lowered) == 0)
        pthread_join(thread, NULL);
    if (!lowered.was_made)
        call(context);
}
