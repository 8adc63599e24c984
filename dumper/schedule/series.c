#include "dumper/schedule/series.h"

#include <errno.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/schedule/isolate.h"

/* How soon a series notices, between two dumps, that its process has ended. */
#define WATCH_SECONDS 1.0
/* A dump that failed may have paused the process all the while, and the next may fail alike. So the
 * process gets this many times as long to run, and twice that after each further failure. */
#define LEAST_REST 4
#define MOST_REST 64

/* The names sort in the order of time. A second series in one directory numbers on. */
static void next_path(const struct schedule *schedule, pid_t pid, uint64_t *number,
                      struct text *path)
{
    do {
        text_truncate(path, 0);
        schedule_start_path(schedule, path);
        text_printf(path, "heap-%d-%05llu.db", pid, (unsigned long long)++*number);
    } while (access(text_string(path), F_OK) == 0);
}

void series_append_pattern(pid_t pid, struct text *pattern)
{
    text_printf(pattern, "heap-%d-*.db", pid);
}

struct series {
    const struct schedule *schedule;
    struct process *process;
    double every;
    uint64_t count;
    struct text path;
    uint64_t tried;
    uint64_t done;
};

static bool is_over(const struct series *series)
{
    return series->tried == series->count;
}

static bool dump_next(void *context, struct error *error)
{
    const struct series *series = context;
    struct turn turn = {series->process, text_string(&series->path), is_over(series)};
    return process_refresh(series->process, error) &&
           series->schedule->dump(series->schedule->context, turn, error);
}

/* Returns false, with what became of it, as soon as the process has ended. */
static bool wait_beside(struct process *process, double until, struct error *error)
{
    while (process_is_alive(process)) {
        limits_note_kills(&process->limits);
        if (clock_now() >= until)
            return true;
        clock_sleep(MIN(until - clock_now(), WATCH_SECONDS));
    }
    return process_is_gone(process, error);
}

static bool keep_dumping(struct series *series, struct error *error)
{
    const struct schedule *schedule = series->schedule;
    double rest = 0;
    for (uint64_t number = 0;;) {
        double start = clock_now();
        next_path(schedule, series->process->pid, &number, &series->path);
        series->tried++;
        bool ok = isolate_run(dump_next, series);
        series->done += ok;
        if (is_over(series))
            return series->done == series->tried ||
                   error_set(error, "%s of %s dumps failed",
                             format_count((int64_t)(series->tried - series->done)).text,
                             format_count((int64_t)series->tried).text);
        rest = ok ? 0 : MIN(MAX(rest * 2, LEAST_REST), MOST_REST);
        double now = clock_now();
        double rested = now + rest * MIN(now - start, schedule->settings->max_pause);
        if (!wait_beside(series->process, MAX(start + series->every, rested), error))
            return false;
    }
}

/* What would fail every dump fails the series at once. */
static bool check_start(const struct schedule *schedule, struct process *process,
                        struct error *error)
{
    struct runtime runtime;
    if (!dump_prepare(schedule->settings, process, &runtime, error) ||
        !schedule_make_directory(schedule, error))
        return false;
    if (file_can_create_in(schedule->directory))
        return true;
    (void)error_system(error, errno, "cannot write to the directory %s", schedule->directory);
    return error_remedy(error, "Give one that you can write to.");
}

bool series_run(const struct schedule *schedule, struct process *process, double every,
                uint64_t count, struct error *error)
{
    if (!check_start(schedule, process, error))
        return false;
    struct series series = {schedule, process, every, count, .tried = 0};
    bool ok = keep_dumping(&series, error);
    text_free(&series.path);
    return ok || (series.done > 0 &&
                  error_remedy(error, "The %s finished snapshots are in %s.",
                               format_count((int64_t)series.done).text, schedule->directory));
}
