#include "dumper/cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/format.h"
#include "common/parallel.h"

#define QUIET_SECONDS 1.0
#define REDRAW_NANOSECONDS 100000000
#define BAR_WIDTH 24

/* Each stage's usual share of the whole, in percent. */
static const struct {
    const char *name;
    double share;
} stages[STAGE_COUNT] = {
    {"copying memory", 10},           {"finding objects", 12},    {"reading references", 14},
    {"auditing reference counts", 9}, {"finding dominators", 25}, {"writing", 30},
};

/* Within a stage, the bar moves on at the pace of the stages before, and slows near its end. */
static double fraction_done(const struct progress *progress, double now)
{
    double before = 0;
    for (enum stage stage = 0; stage < progress->stage; stage++)
        before += stages[stage].share;
    double share = stages[progress->stage].share;
    double expected = before > 0 ? (progress->stage_start - progress->start) * share / before : 1;
    double spent = now - progress->stage_start;
    return (before + share * spent / (spent + expected / 3 + 1e-9)) / 100;
}

static void draw(struct progress *progress)
{
    double now = clock_now();
    if (now - progress->start < QUIET_SECONDS)
        return;
    double done = fraction_done(progress, now);
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(done * BAR_WIDTH));
    fprintf(stderr, "\r[%s] %s, %s, %s/s\033[K", bar, stages[progress->stage].name,
            format_duration(now - progress->start).text,
            format_bytes((int64_t)(done * (double)progress->bytes / (now - progress->start))).text);
    progress->drawn = true;
}

/* This thread may block on the terminal while the target is frozen: nothing waits for it then. */
static void *keep_drawing(void *argument)
{
    struct progress *progress = argument;
    pthread_mutex_lock(&progress->lock);
    while (progress->stage != STAGE_COUNT) {
        draw(progress);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + REDRAW_NANOSECONDS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + REDRAW_NANOSECONDS) % 1000000000;
        pthread_cond_timedwait(&progress->finished, &progress->lock, &until);
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

static void start(void *context, uint64_t bytes)
{
    struct progress *progress = context;
    progress->start = progress->stage_start = clock_now();
    progress->bytes = bytes;
    if (!progress->quiet && !progress->verbose && isatty(STDERR_FILENO))
        progress->has_thread = parallel_start(&progress->thread, keep_drawing, progress) == 0;
}

static void enter(void *context, enum stage stage)
{
    struct progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    if (progress->verbose && progress->stage != stage)
        fprintf(stderr, "%-26s %8s\n", stages[progress->stage].name,
                format_duration(clock_now() - progress->stage_start).text);
    progress->stage = stage;
    progress->stage_start = clock_now();
    pthread_cond_signal(&progress->finished);
    pthread_mutex_unlock(&progress->lock);
}

static void finish(void *context)
{
    struct progress *progress = context;
    enter(progress, STAGE_COUNT);
    if (progress->has_thread)
        pthread_join(progress->thread, NULL);
    if (progress->drawn)
        fputs("\r\033[K", stderr);
}

struct dump_listener progress_listen(struct progress *progress, const struct options *options)
{
    *progress = (struct progress){
        .verbose = options->verbose,
        /* Others write to the terminal meanwhile. */
        .quiet = options->quiet || options->command != NULL || plan_has_triggers(&options->plan),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
    };
    return (struct dump_listener){start, enter, finish, progress};
}
