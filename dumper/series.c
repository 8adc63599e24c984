#include "dumper/series.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dumper/announce.h"
#include "dumper/cpython/locate.h"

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

bool series_run(const struct options *options, struct process *process, struct error *error)
{
    struct runtime runtime;
    if (!runtime_locate(&process->source, &runtime, error) ||
        !series_make_directory(options->output, error))
        return false;
    AUTO_TEXT next = {0};
    text_append(&next, "pyheapq trend");
    text_append_argument(&next, options->output);
    text_printf(&next, "/heap-%d-*.db", process->pid);
    AUTO_TEXT path = {0};
    uint64_t number = 0;
    for (uint64_t done = 0;; done++) {
        double start = clock_now();
        AUTO_DUMP_RESULT result = {0};
        next_path(options->output, process->pid, &number, &path);
        if (!process_refresh(process, error) ||
            !dump_process(options, process, text_string(&path), &result, error))
            return done > 0 ? error_remedy(error, "The %s finished snapshots are in %s.",
                                           format_count((int64_t)done).text, options->output)
                            : false;
        bool is_last = done + 1 == options->count;
        announce_snapshot(options, text_string(&path), &result,
                          is_last ? text_string(&next) : NULL);
        if (is_last)
            return true;
        clock_sleep(start + options->every - clock_now());
    }
}
