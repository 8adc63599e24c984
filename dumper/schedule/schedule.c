#include "dumper/schedule/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

bool schedule_make_directory(const struct schedule *schedule, struct error *error)
{
    const char *path = schedule->directory;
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

void schedule_start_path(const struct schedule *schedule, struct text *path)
{
    text_printf(path, "%s%s", schedule->directory,
                string_ends_with(schedule->directory, "/") ? "" : "/");
}
