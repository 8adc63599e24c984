#include "analyzer/render/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"

static bool is_snapshot(const char *path)
{
    static const char *const signatures[] = {"SQLite format 3", "\x28\xb5\x2f\xfd" /* zstd */};
    char start[16] = {0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    file_read_at(fd, start, sizeof start - 1, 0);
    return string_starts_with(start, signatures[0]) || string_starts_with(start, signatures[1]);
}

static bool is_stdout(const char *path)
{
    return path == NULL || string_equal(path, "-") || string_equal(path, "/dev/stdout");
}

static bool open_stdout(struct destination *destination, const struct answer *answer, bool legible,
                        struct error *error)
{
    if (!answer->for_readers)
        return error_usage(error, "--json and --csv need stdout, so name a file with -o");
    if (!legible && isatty(STDOUT_FILENO))
        return error_usage(error, "this is not for a terminal, so name a file with -o");
    destination->stream = stdout;
    return true;
}

bool destination_open(struct destination *destination, const char *path,
                      const struct answer *answer, bool legible, struct error *error)
{
    if (is_stdout(path))
        return open_stdout(destination, answer, legible, error);
    if (is_snapshot(path)) {
        (void)error_set(error, "%s looks like a snapshot, and would be lost", path);
        return error_remedy(error, "Give -o another name.");
    }
    struct stat status;
    destination->file.path = path;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        destination->stream = fopen(path, "we");
    else if (output_open(&destination->file, path, true, error))
        destination->stream = fdopen(dup(destination->file.fd), "w");
    else
        return false;
    return destination->stream != NULL || output_failed(&destination->file, errno, error);
}

bool destination_commit(struct destination *destination, struct answer *answer,
                        const char *next_step, struct error *error)
{
    static const struct column columns[] = {
        {"file", NULL, UNIT_PLAIN, false},
        {"bytes", NULL, UNIT_BYTES, false},
        {0},
    };
    if (destination->stream == stdout)
        return true;
    if (fflush(destination->stream) != 0 || ferror(destination->stream))
        return output_failed(&destination->file, errno, error);
    if (destination->file.fd >= 0 && !output_commit(&destination->file, error))
        return false;
    int64_t bytes = ftello(destination->stream);
    if (bytes > 0)
        answer_say(answer, "Wrote %s, %s. %s", destination->file.path, format_bytes(bytes).text,
                   next_step);
    struct section *section = answer_section(answer, "rows", columns);
    cell_text(section, destination->file.path);
    cell_integer_if(section, bytes > 0, bytes);
    return true;
}

void destination_close(struct destination *destination)
{
    if (destination->stream != NULL && destination->stream != stdout)
        fclose(destination->stream);
    output_close(&destination->file);
}
