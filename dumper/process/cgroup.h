/* A process's control groups, of version 1 or 2: finding them, and reading their figures. Nothing
 * here changes one. `root` goes before every path, and is "" but in tests. */
#ifndef DUMPER_PROCESS_CGROUP_H
#define DUMPER_PROCESS_CGROUP_H

#include <sys/types.h>

#include "common/vec.h"

struct cgroup {
    int directory;
    int version;
    uint64_t identity; /* equal for one group, however it was reached */
};

typedef VEC(struct cgroup) vec_cgroup;

/* In bytes. A group without a limit has UINT64_MAX. */
struct cgroup_memory {
    uint64_t limit;     /* the least that applies, those of groups above included where it tells */
    uint64_t own_limit; /* the one that is set on this group */
    uint64_t held;      /* what counts against the limit, less the cache of files and their names */
    uint64_t hot_cache; /* the part of that cache which is in active use */
    uint64_t kernel;    /* the part of `held` that is the kernel's, and may or may not be cache */
};

/* Appends the memory cgroup of a process, and then each above it that has a limit. They are sought
 * among the mounts of `viewer`; 0 for either means this process. Returns false if that can't see
 * the group, as one container can't see another's. */
bool cgroups_find(const char *root, pid_t pid, pid_t viewer, vec_cgroup *groups);
void cgroups_free(vec_cgroup *groups);

struct cgroup_memory cgroup_read_memory(const struct cgroup *group);
/* How many of the group's processes the OOM killer has ended. Returns false if the group is gone.
 */
bool cgroup_read_oom_kills(const struct cgroup *group, uint64_t *kills);
/* True if the OOM killer ends all of the group's processes when it ends one. */
bool cgroup_dies_together(const struct cgroup *group);

/* How many processors' time our own groups allow, rounded up: the least of ours and those above it
 * that can be seen. UINT64_MAX if none has a quota. */
uint64_t cgroup_read_cpu_quota(const char *root);

/* True if version 1's freezer holds the process, which then can't be stopped by ptrace. Version 2's
 * is no obstacle. */
bool cgroup_is_frozen(const char *root, pid_t pid);

#endif
