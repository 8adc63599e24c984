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

bool schedule_check_directory(const struct schedule *schedule, struct error *error)
{
    if (!schedule_make_directory(schedule, error))
        return false;
    if (file_can_create_in(schedule->directory))
        return true;
    (void)error_system(error, errno, "cannot write to the directory %s", schedule->directory);
    return error_remedy(error, "Give one that you can write to.");
}
