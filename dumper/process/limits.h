/* The limits on memory that the dumper and its target live under: the machine's, and those of their
 * cgroups. A process is usually dumped because it is near one, and the dumper often shares it. */
#ifndef DUMPER_PROCESS_LIMITS_H
#define DUMPER_PROCESS_LIMITS_H

#include "dumper/process/cgroup.h"

struct limits {
    const char *root; /* goes before every path, and is "" but in tests; NULL until opened */
    pid_t target;
    vec_cgroup ours;
    vec_cgroup theirs;
    /* The target's group can be seen only through the target, and ours has no limit of its own. So
     * it is in a Kubernetes ephemeral container, where what we use counts against the pod's limit.
     * That limit is hidden, but leaves at least the room that the target has. */
    bool may_share_hidden_limit;
    uint64_t held_at_first; /* by our own group */
    uint64_t group_kills;   /* by the OOM killer, in the target's group and on the machine, */
    uint64_t machine_kills; /* as of limits_note_kills */
};

enum limit_kind {
    LIMIT_MACHINE,
    LIMIT_OURS,   /* a cgroup that the target is not in */
    LIMIT_SHARED, /* one that both are in */
};

/* What is left under the tightest limit, in bytes. Files' cache counts as free, as the kernel can
 * drop it. */
struct headroom {
    uint64_t free;
    uint64_t spare; /* the same, less what processes would miss of that cache */
    uint64_t limit;
    enum limit_kind kind;
};

#define AUTO_LIMITS CLEANUP(limits_close) struct limits

/* `target` is 0 if there is none. A limit that can't be read is taken not to exist. */
void limits_open(struct limits *limits, const char *root, pid_t target);
void limits_close(struct limits *limits);

/* These read the figures anew, and any thread may call them. */
struct headroom limits_our_headroom(const struct limits *limits);
/* How far the target's memory can grow without coming near a limit. */
uint64_t limits_target_allowance(const struct limits *limits);
/* True if running out of this headroom could make the OOM killer end the target, and not just us.
 */
bool limits_target_dies_first(const struct limits *limits, const struct headroom *headroom);
/* True if the OOM killer would end us together with the target. */
bool limits_die_together(const struct limits *limits);

/* How full the fullest of the target's cgroups is, or the machine if none has a limit. */
struct fullness {
    uint64_t held; /* what the kernel can't reclaim */
    uint64_t limit;
    bool counts_us;
};

struct fullness limits_target_fullness(const struct limits *limits);

enum oom_kill {
    OOM_KILL_NONE,
    OOM_KILL_ON_MACHINE, /* and the target's group doesn't tell, or is gone */
    OOM_KILL_IN_GROUP,
};

/* Whether the OOM killer has ended a process since limits_open, or since limits_note_kills. */
enum oom_kill limits_oom_kill(const struct limits *limits);
void limits_note_kills(struct limits *limits);

/* Makes this process the first that the kernel kills when memory runs out, as far as that goes.
 * Returns the adjustment that it had, which the second can set again. */
int limits_volunteer_for_oom(void);
void limits_set_our_oom_score(int adjustment);

#endif
