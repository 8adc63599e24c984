#include "dumper/process/processors.h"

#include <sched.h>

#include "dumper/process/cgroup.h"

/* The kernel wants a set with room for every processor that it could have, which is up to 8,192. */
#define SETS 8

unsigned processors_count_usable(const char *root, unsigned most)
{
    cpu_set_t allowed[SETS];
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return 1;
    uint64_t count = (uint64_t)CPU_COUNT_S(sizeof allowed, allowed);
    uint64_t quota = cgroup_read_cpu_quota(root);
    count = MIN(count, quota);
    return (unsigned)(most != 0 ? MIN(count, most) : count);
}
