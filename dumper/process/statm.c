#include "dumper/process/statm.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/format.h"

int statm_open(pid_t thread)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/statm", thread);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* It starts with the pages that are mapped, those that are resident, and the files' among those. */
bool statm_read(int statm, struct reading *reading)
{
    char text[128] = {0};
    if (pread(statm, text, sizeof text - 1, 0) <= 0)
        return false;
    uint64_t bytes[3];
    char *at = text;
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = strtoull(at, &at, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    *reading = (struct reading){clock_now(), bytes[1], bytes[1] - MIN(bytes[1], bytes[2])};
    return true;
}
