#include "dumper/schedule/series.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/cli/announce.h"
#include "dumper/schedule/isolate.h"

/* How soon a series notices, between two dumps, that its process has ended. */
#define WATCH_SECONDS 1.0
/* A dump that failed may have paused the process all the while, and the next may fail alike. So the
 * process gets this many times as long to run, and twice that after each further failure. */
#define LEAST_REST 4
#define MOST_REST 64

bool series_make_directory(const char *path, struct error *error)
{
    bool made = mkdir(path, 0700) == 0;
    int code = made || errno == EEXIST ? 0 : errno;
    AUTO_FD fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (made ? O_NOFOLLOW : 0));
    if (fd < 0) {
        (void)error_system(error, code != 0 ? code : errno, "cannot use the directory %s", path);
        return error_remedy(error, "Give a directory that exists or can be made.");
    }
    if (made)
        file_give_to_sudo_user(fd);
    return true;
}

/* The names sort in the order of time. A second series in one directory numbers on. */
static void next_path(const char *directory, pid_t pid, uint64_t *number, struct text *path)
{
    do {
        text_truncate(path, 0);
        text_printf(path, "%s%sheap-%d-%05llu.db", directory,
                    string_ends_with(directory, "/") ? "" : "/", pid,
                    (unsigned long long)++*number);
    } while (access(text_string(path), F_OK) == 0);
}

struct series {
    const struct options *options;
    struct process *process;
    struct text path;
    struct text next_step;
    uint64_t tried;
    uint64_t done;
};

static void series_free(struct series *series)
{
    text_free(&series->path);
    text_free(&series->next_step);
}

static bool is_over(const struct series *series)
{
    return series->tried == series->options->count;
}

static bool dump_next(void *context, struct error *error)
{
    const struct series *series = context;
    const char *path = text_string(&series->path);
    AUTO_DUMP_RESULT result = {0};
    if (!process_refresh(series->process, error) ||
        !dump_process(series->options, series->process, path, &result, error))
        return false;
    announce_snapshot(series->options, path, &result,
                      is_over(series) ? text_string(&series->next_step) : NULL);
    return true;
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
    const struct options *options = series->options;
    double rest = 0;
    for (uint64_t number = 0;;) {
        double start = clock_now();
        next_path(options->output, series->process->pid, &number, &series->path);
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
        double rested = now + rest * MIN(now - start, options->max_pause);
        if (!wait_beside(series->process, MAX(start + options->every, rested), error))
            return false;
    }
}

/* What would fail every dump fails the series at once. */
static bool check_start(const struct options *options, struct process *process, struct error *error)
{
    struct runtime runtime;
    if (!dump_prepare(options, process, &runtime, error) ||
        !series_make_directory(options->output, error))
        return false;
    if (file_can_create_in(options->output))
        return true;
    (void)error_system(error, errno, "cannot write to the directory %s", options->output);
    return error_remedy(error, "Give one that you can write to.");
}

bool series_run(const struct options *options, struct process *process, struct error *error)
{
    if (!check_start(options, process, error))
        return false;
    CLEANUP(series_free) struct series series = {.options = options, .process = process};
    text_append(&series.next_step, "pyheapq trend");
    text_append_argument(&series.next_step, options->output);
    text_printf(&series.next_step, "/heap-%d-*.db", process->pid);
    return keep_dumping(&series, error) ||
           (series.done > 0 &&
            error_remedy(error, "The %s finished snapshots are in %s.",
                         format_count((int64_t)series.done).text, options->output));
}
