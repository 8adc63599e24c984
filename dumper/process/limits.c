#include "dumper/process/limits.h"

#include <fcntl.h>

#include "common/file.h"
#include "dumper/process/status.h"

/* Left to the target, besides a quarter of its headroom: it goes on allocating while it is read,
 * and the kernel reads ahead in swap. */
#define TARGET_MARGIN (4 * MIB)
/* oom_score_adj is in thousandths of the limit. */
#define ADJUSTMENT_SCALE 1000

static uint64_t read_machine_kills(const char *root)
{
    AUTO_TEXT counts = {0};
    file_read_text(&counts, "%s/proc/vmstat", root);
    return proc_field(text_string(&counts), "oom_kill ", 10);
}

void limits_note_kills(struct limits *limits)
{
    limits->machine_kills = read_machine_kills(limits->root);
    if (limits->theirs.count > 0)
        cgroup_read_oom_kills(limits->theirs.items, &limits->group_kills);
}

enum oom_kill limits_oom_kill(const struct limits *limits)
{
    uint64_t kills;
    if (limits->root == NULL)
        return OOM_KILL_NONE;
    if (limits->theirs.count > 0 && cgroup_read_oom_kills(limits->theirs.items, &kills))
        return kills > limits->group_kills ? OOM_KILL_IN_GROUP : OOM_KILL_NONE;
    return read_machine_kills(limits->root) > limits->machine_kills ? OOM_KILL_ON_MACHINE
                                                                    : OOM_KILL_NONE;
}

static bool has_group(const vec_cgroup *groups, const struct cgroup *wanted)
{
    vec_each (group, groups)
        if (group->identity == wanted->identity)
            return true;
    return false;
}

void limits_open(struct limits *limits, const char *root, pid_t target)
{
    *limits = (struct limits){.root = root, .target = target};
    cgroups_find(root, 0, 0, &limits->ours);
    if (target != 0 && !cgroups_find(root, target, 0, &limits->theirs))
        limits->may_share_hidden_limit = cgroups_find(root, target, target, &limits->theirs);
    vec_each (group, &limits->ours)
        limits->may_share_hidden_limit &= cgroup_read_memory(group).own_limit == UINT64_MAX;
    if (limits->ours.count > 0)
        limits->held_at_first = cgroup_read_memory(limits->ours.items).held;
    limits_note_kills(limits);
}

void limits_close(struct limits *limits)
{
    cgroups_free(&limits->ours);
    cgroups_free(&limits->theirs);
}

/* A headroom, while the limits are gone through. */
struct tightest {
    struct headroom headroom;
    uint64_t kernel_needs; /* all of the kernel's memory on the machine that is no cache */
};

static struct tightest weigh_machine(const char *root)
{
    AUTO_TEXT info = {0};
    file_read_text(&info, "%s/proc/meminfo", root);
    const char *fields = text_string(&info);
    uint64_t total = proc_field(fields, "MemTotal:", 10) * KIB;
    uint64_t free = proc_field(fields, "MemAvailable:", 10) * KIB;
    if (total == 0)
        return (struct tightest){{UINT64_MAX, UINT64_MAX, UINT64_MAX, LIMIT_MACHINE}, UINT64_MAX};
    uint64_t kernel_needs = proc_field(fields, "SUnreclaim:", 10) +
                            proc_field(fields, "KernelStack:", 10) +
                            proc_field(fields, "PageTables:", 10);
    return (struct tightest){{free, free, total, LIMIT_MACHINE}, kernel_needs * KIB};
}

/* Half of the hot cache is taken to be code that the processes need. Version 1 doesn't tell the
 * kernel's cache of names from its stacks and tables, but no group has more of those than the whole
 * machine does. */
static void tighten(struct tightest *tightest, struct cgroup_memory memory, enum limit_kind kind)
{
    struct headroom *headroom = &tightest->headroom;
    if (memory.limit == UINT64_MAX)
        return;
    uint64_t names = MIN(memory.kernel - MIN(memory.kernel, tightest->kernel_needs), memory.held);
    memory.held -= names;
    memory.hot_cache += names;
    uint64_t free = memory.limit - MIN(memory.limit, memory.held);
    uint64_t spare = free - MIN(free, memory.hot_cache / 2);
    headroom->free = MIN(headroom->free, free);
    if (spare <= headroom->spare)
        *headroom = (struct headroom){headroom->free, spare, memory.limit, kind};
}

struct headroom limits_our_headroom(const struct limits *limits)
{
    struct tightest tightest = weigh_machine(limits->root);
    uint64_t taken = 0;
    vec_each (group, &limits->ours) {
        struct cgroup_memory memory = cgroup_read_memory(group);
        tighten(&tightest, memory, has_group(&limits->theirs, group) ? LIMIT_SHARED : LIMIT_OURS);
        if (group == limits->ours.items)
            taken = memory.held - MIN(memory.held, limits->held_at_first);
    }
    for (size_t i = 0; limits->may_share_hidden_limit && i < limits->theirs.count; i++) {
        struct cgroup_memory memory = cgroup_read_memory(&limits->theirs.items[i]);
        memory.held += taken;
        tighten(&tightest, memory, LIMIT_SHARED);
    }
    return tightest.headroom;
}

uint64_t limits_target_allowance(const struct limits *limits)
{
    struct tightest tightest = weigh_machine(limits->root);
    vec_each (group, &limits->theirs)
        tighten(&tightest, cgroup_read_memory(group), LIMIT_SHARED);
    uint64_t spare = tightest.headroom.spare;
    return spare - MIN(spare, TARGET_MARGIN + spare / 4);
}

struct fullness limits_target_fullness(const struct limits *limits)
{
    struct tightest machine = weigh_machine(limits->root);
    const uint64_t total = machine.headroom.limit;
    struct fullness fullest = {total - MIN(total, machine.headroom.free), total, true};
    vec_each (group, &limits->theirs) {
        struct tightest own = {{UINT64_MAX, UINT64_MAX, .limit = total}, machine.kernel_needs};
        tighten(&own, cgroup_read_memory(group), LIMIT_SHARED);
        uint64_t limit = own.headroom.limit;
        uint64_t held = limit - own.headroom.free;
        if (limit < total && (fullest.limit == total || (double)held * (double)fullest.limit >
                                                            (double)fullest.held * (double)limit))
            fullest = (struct fullness){held, limit, has_group(&limits->ours, group)};
    }
    return fullest;
}

bool limits_die_together(const struct limits *limits)
{
    vec_each (group, &limits->ours)
        if (has_group(&limits->theirs, group) && cgroup_dies_together(group))
            return true;
    return false;
}

static double read_adjustment(const struct text *proc, const char *process)
{
    AUTO_TEXT text = {0};
    file_read_text(&text, "%s/%s/oom_score_adj", text_string(proc), process);
    return strtod(text_string(&text), NULL) / ADJUSTMENT_SCALE;
}

/* The killer takes the process with the highest score: its memory as a share of the limit, plus its
 * adjustment. Ours is 1 and little more. The target's memory takes in files' pages that are charged
 * to another group, such as a model's weights, and so can exceed the limit. */
bool limits_target_dies_first(const struct limits *limits, const struct headroom *headroom)
{
    AUTO_TEXT proc = {0};
    AUTO_TEXT target = {0};
    text_printf(&proc, "%s/proc", limits->root);
    text_printf(&target, "%d", limits->target);
    struct process_status status;
    if (headroom->kind == LIMIT_OURS ||
        !process_read_status(text_string(&proc), limits->target, &status))
        return false;
    if (limits_die_together(limits))
        return true;
    double share =
        (double)(status.rss + status.swap + status.page_tables) / (double)headroom->limit;
    return share + read_adjustment(&proc, text_string(&target)) >= read_adjustment(&proc, "self");
}

void limits_set_our_oom_score(int adjustment)
{
    AUTO_TEXT text = {0};
    text_printf(&text, "%d", adjustment);
    AUTO_FD fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        file_write_at(fd, text_string(&text), text_length(&text), 0);
}

int limits_volunteer_for_oom(void)
{
    AUTO_TEXT before = {0};
    file_read_text(&before, "/proc/self/oom_score_adj");
    limits_set_our_oom_score(ADJUSTMENT_SCALE);
    return (int)strtol(text_string(&before), NULL, 10);
}
