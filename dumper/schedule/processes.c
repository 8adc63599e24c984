#include "dumper/schedule/processes.h"

#include <unistd.h>

#include "dumper/cpython/locate.h"
#include "dumper/process/peek.h"

#define MAX_NAMED_PIDS 8

static enum process_kind identify(const struct process *process, struct formatted *version)
{
    struct runtime runtime;
    struct error ignored;
    /* Looking is no reason to bring an idle process back from swap. */
    if (runtime_locate(&process->source, &runtime, &ignored) ||
        (process->missed_swapped_page && runtime.version != 0)) {
        *version = runtime_version_name(&runtime);
        return PROCESS_PYTHON;
    }
    *version = (struct formatted){"unknown"};
    vec_each (binary, &process->source.binaries)
        if (path_is_named_python(binary->path))
            return PROCESS_UNSUPPORTED;
    return PROCESS_NOT_PYTHON;
}

enum process_kind processes_examine(pid_t pid, struct formatted *version, struct text *command)
{
    AUTO_PROCESS process = PROCESS_CLOSED;
    struct error ignored;
    if (!process_open(&process, pid, &ignored)) {
        AUTO_TEXT name = {0};
        process_command(pid, false, &name);
        bool may_be = process_is_alive(&process) && path_is_named_python(text_string(&name));
        return may_be ? PROCESS_UNREADABLE : PROCESS_NOT_PYTHON;
    }
    enum process_kind kind = identify(&process, version);
    if (kind != PROCESS_NOT_PYTHON && command != NULL)
        peek_command(&process, command);
    return kind;
}

static bool may_be_python(pid_t pid)
{
    struct formatted version;
    return processes_examine(pid, &version, NULL) != PROCESS_NOT_PYTHON;
}

vec_status processes_read_all(void)
{
    AUTO_VEC vec_u32 pids = {0};
    process_list_ids("/proc", &pids);
    vec_sort(&pids, compare_u32);
    vec_status table = {0};
    struct process_status status;
    vec_each (pid, &pids)
        if ((pid_t)*pid != getpid() && process_read_status("/proc", (pid_t)*pid, &status))
            vec_push(&table, status);
    return table;
}

/* Appends the descendants that are `wanted`, breadth first. `topmost` leaves out what is below one.
 */
static void search_below(pid_t root, bool (*wanted)(pid_t pid), bool topmost, vec_u32 *found)
{
    AUTO_VEC vec_status table = processes_read_all();
    AUTO_VEC vec_u32 parents = {0};
    vec_push(&parents, (uint32_t)root);
    for (size_t next = 0; next < parents.count; next++) {
        vec_each (status, &table) {
            if (status->parent != (pid_t)parents.items[next])
                continue;
            status->parent = -1; /* ids are reused, so the table can have a cycle */
            bool is_wanted = wanted == NULL || wanted(status->pid);
            if (is_wanted)
                vec_push(found, (uint32_t)status->pid);
            if (!is_wanted || !topmost)
                vec_push(&parents, (uint32_t)status->pid);
        }
    }
}

/* Replaces *biggest with each that has more memory of its own. */
static void keep_biggest(const vec_u32 *pids, struct process_status *biggest)
{
    struct process_status status;
    vec_each (pid, pids)
        if (process_read_status("/proc", (pid_t)*pid, &status) &&
            status.rss_anonymous > biggest->rss_anonymous)
            *biggest = status;
}

bool processes_find_biggest(pid_t root, struct process_status *biggest)
{
    if (!process_read_status("/proc", root, biggest))
        return false;
    AUTO_VEC vec_u32 descendants = {0};
    search_below(biggest->pid, NULL, false, &descendants);
    keep_biggest(&descendants, biggest);
    return true;
}

bool processes_in_tree(pid_t root, vec_u32 *pids, struct error *error)
{
    struct process_status status;
    if (process_read_status("/proc", root, &status)) {
        if (may_be_python(status.pid))
            vec_push(pids, (uint32_t)status.pid);
        search_below(status.pid, may_be_python, false, pids);
    }
    AUTO_PROCESS process = PROCESS_CLOSED;
    if (pids->count > 0 || !process_open(&process, root, error))
        return pids->count > 0;
    (void)error_set(error, "neither process %d nor any that it started is Python", root);
    return error_remedy(error, "List the Python processes with: pyheapdump --list");
}

bool processes_resolve(pid_t given, pid_t *python, struct error *error)
{
    AUTO_VEC vec_u32 found = {0};
    if (!may_be_python(given))
        search_below(given, may_be_python, true, &found);
    *python = found.count == 1 ? (pid_t)found.items[0] : given;
    if (found.count <= 1)
        return true;
    AUTO_TEXT pids = {0};
    for (size_t i = 0; i < MIN(found.count, MAX_NAMED_PIDS); i++)
        text_printf(&pids, "%s%u", i > 0 ? ", " : "", found.items[i]);
    (void)error_set(error, "process %d is not Python, but has started %zu that are: %s%s", given,
                    found.count, text_string(&pids), found.count > MAX_NAMED_PIDS ? ", ..." : "");
    return error_remedy(error, "Give one of those, or dump all: pyheapdump -p %d --children DIR",
                        given);
}

void processes_hint_at_workers(pid_t master, struct text *hint)
{
    AUTO_VEC vec_u32 workers = {0};
    struct process_status biggest;
    if (!process_read_status("/proc", master, &biggest))
        return;
    search_below(master, may_be_python, false, &workers);
    keep_biggest(&workers, &biggest);
    if (biggest.pid != master)
        text_printf(hint,
                    "pyheapdump: process %d has %zu Python worker%s, and the biggest, %d (%s), has "
                    "more memory than it.\n  Dump that one, "
                    "or all: pyheapdump -p %d --children DIR\n",
                    master, workers.count, workers.count == 1 ? "" : "s", biggest.pid,
                    format_bytes((int64_t)biggest.rss).text, master);
}
