#include "dumper/schedule/descendants.h"

#include <unistd.h>

#include "common/file.h"
#include "common/format.h"
#include "dumper/process/status.h"

static void add(struct descendants *descendants, pid_t pid, pid_t parent)
{
    struct descendant added = {pid, parent, .statm = statm_open(pid)};
    if (statm_read(added.statm, &added.now))
        vec_push(&descendants->list, added);
    else
        file_close(&added.statm);
}

void descendants_init(struct descendants *descendants, pid_t root)
{
    *descendants = (struct descendants){.root = root};
    descendants_ignore(descendants, getpid());
    if (root != getpid())
        add(descendants, root, 0);
}

struct descendant *descendants_find(const struct descendants *descendants, pid_t pid)
{
    vec_each (descendant, &descendants->list)
        if (descendant->pid == pid)
            return descendant;
    return NULL;
}

static void drop_the_dead(struct descendants *descendants)
{
    size_t count = 0;
    vec_each (descendant, &descendants->list)
        if (statm_read(descendant->statm, &descendant->now))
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

void descendants_look(struct descendants *descendants)
{
    drop_the_dead(descendants);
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
}
