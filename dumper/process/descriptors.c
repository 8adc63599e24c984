#include "dumper/process/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>

/* The output, the copy, the helper's files, cgroups, and what is open for a moment. */
#define WORKING_DESCRIPTORS 24
#define AMPLE_LIMIT 4096

void descriptors_raise_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

bool descriptors_check(struct error *error)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    size_t unused = 0;
    for (int fd = 0; (rlim_t)fd < files.rlim_cur && unused < WORKING_DESCRIPTORS; fd++)
        unused += fcntl(fd, F_GETFD) < 0;
    if (unused == WORKING_DESCRIPTORS)
        return true;
    (void)error_set(error,
                    "too few file descriptors: the limit is %llu, and a dump needs one for each "
                    "library that the process has loaded, and %d more",
                    (unsigned long long)files.rlim_cur, WORKING_DESCRIPTORS);
    return error_remedy(error, "Raise the limit, as root: ulimit -n %llu",
                        (unsigned long long)MAX(files.rlim_cur * 2, AMPLE_LIMIT));
}
