#include "dumper/schedule/descendants.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/file.h"
#include "common/format.h"
#include "dumper/process/status.h"

/* gVisor doesn't tell the latest id. */
#define LONGEST_UNLISTED_SECONDS 0.5

static void add(struct descendants *descendants, pid_t pid, pid_t parent)
{
    struct descendant added = {pid, parent, .statm = statm_open(pid)};
    if (statm_read(added.statm, &added.now))
        vec_push(&descendants->list, added);
    else
        file_close(&added.statm);
}

bool descendants_open(struct descendants *descendants, pid_t root, struct error *error)
{
    char self[16] = {0};
    if (readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, NULL, 10) != getpid()) {
        (void)error_set(
            error,
            "cannot follow any process: /proc is missing, or is that of another PID namespace");
        return error_remedy(error, "Mount this one's, as unshare does with --mount-proc.");
    }
    *descendants = (struct descendants){root, .load = open("/proc/loadavg", O_RDONLY | O_CLOEXEC)};
    descendants_ignore(descendants, getpid());
    if (root != getpid())
        add(descendants, root, 0);
    return true;
}

struct descendant *descendants_find(const struct descendants *descendants, pid_t pid)
{
    vec_each (descendant, &descendants->list)
        if (descendant->pid == pid)
            return descendant;
    return NULL;
}

static void drop_the_dead(struct descendants *descendants, bool among_all)
{
    size_t count = 0;
    vec_each (descendant, &descendants->list)
        if ((!among_all && (descendant->is_followed || descendant->is_passed_over)) ||
            statm_read(descendant->statm, &descendant->now))
            descendants->list.items[count++] = *descendant;
        else
            file_close(&descendant->statm);
    descendants->list.count = count;
}

static bool was_seen(const struct descendants *descendants, uint32_t pid)
{
    return bsearch(&pid, descendants->seen.items, descendants->seen.count, sizeof pid,
                   compare_u32) != NULL;
}

static bool is_in_tree(const struct descendants *descendants, pid_t pid)
{
    return pid == getpid() ? pid == descendants->root : descendants_find(descendants, pid) != NULL;
}

static uint64_t read_latest_id(const struct descendants *descendants)
{
    char text[128] = {0};
    return pread(descendants->load, text, sizeof text - 1, 0) > 0
               ? strtoull(string_after_last(text, ' '), NULL, 10)
               : 0;
}

void descendants_look(struct descendants *descendants)
{
    uint64_t latest_id = read_latest_id(descendants);
    double unlisted = clock_now() - descendants->listed_at;
    /* A process has its id a moment before /proc has the process, so one more listing follows. */
    bool is_due = latest_id != descendants->latest_id || descendants->is_unsettled ||
                  unlisted > LONGEST_UNLISTED_SECONDS;
    descendants->is_unsettled = latest_id != descendants->latest_id;
    descendants->latest_id = latest_id;
    drop_the_dead(descendants, is_due);
    if (!is_due)
        return;
    descendants->listed_at = clock_now();
    AUTO_VEC vec_u32 present = {0};
    process_list_ids("/proc", &present);
    vec_push(&present, (uint32_t)getpid());
    vec_sort(&present, compare_u32);
    AUTO_VEC VEC(struct process_status) newcomers = {0};
    struct process_status status;
    vec_each (pid, &present)
        if (!was_seen(descendants, *pid) && process_read_status("/proc", (pid_t)*pid, &status))
            vec_push(&newcomers, status);
    SWAP(descendants->seen, present);
    /* Ids wrap around, so a child can come before its parent. */
    for (size_t known = SIZE_MAX; known != descendants->list.count;) {
        known = descendants->list.count;
        vec_each (newcomer, &newcomers)
            if (is_in_tree(descendants, newcomer->parent) &&
                !is_in_tree(descendants, newcomer->pid))
                add(descendants, newcomer->pid, newcomer->parent);
    }
}

void descendants_ignore(struct descendants *descendants, pid_t pid)
{
    vec_push(&descendants->seen, (uint32_t)pid);
    vec_sort(&descendants->seen, compare_u32);
}

void descendants_free(struct descendants *descendants)
{
    vec_each (descendant, &descendants->list)
        file_close(&descendant->statm);
    vec_free(&descendants->list);
    vec_free(&descendants->seen);
    file_close(&descendants->load);
}
