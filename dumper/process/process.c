#include "dumper/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/process/peek.h"
#include "dumper/process/permission.h"

/* How long a process that has lost its memory may take to be a zombie, or to have exec'd. */
#define SETTLING_SECONDS 0.2

static int keep_if_same_file(int fd, const struct mapping *mapping)
{
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_ino != mapping->inode))
        file_close(&fd);
    return fd;
}

static int open_entry(const struct process *process, const char *name, int flags)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/%s", process->reader, name);
    return open(path, flags | O_CLOEXEC);
}

/* map_files has the very file, even a deleted one, but only root may use it. The other two ways
 * can lead to a newer file. */
static int open_mapped(const struct source *source, const struct mapping *mapping)
{
    const struct process *process = source->owner;
    char name[64];
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    int fd = open_entry(process, name, O_RDONLY);
    if (fd < 0)
        fd = keep_if_same_file(
            file_open_within(source->root_fd, mapping_name(&source->mappings, mapping)), mapping);
    if (fd < 0)
        fd = keep_if_same_file(open_entry(process, "exe", O_RDONLY), mapping);
    return fd;
}

/* Returns a thread that has not exited, with its status; or 0. */
static pid_t find_live_thread(const struct process *process, struct process_status *status)
{
    AUTO_VEC vec_u32 threads = {0};
    vec_push(&threads, (uint32_t)process->pid);
    for (size_t i = 0; i < threads.count; i++) {
        pid_t thread = (pid_t)threads.items[i];
        if (process_read_status("/proc", thread, status) && !status_is_dead(status))
            return status->start_ticks == process->status.start_ticks ? thread : 0;
        if (i == 0)
            process_list_threads(process->pid, &threads);
    }
    return 0;
}

/* Where nothing is mapped, a read fails. Once the address space is gone, it finds the end of the
 * file instead. The stack tells of an exec in a child of vfork, whose parent keeps that space. */
static bool has_same_memory(const struct process *process, const struct process_status *now)
{
    char byte;
    return now->rss > 0 &&
           (now->stack_start == 0 || now->stack_start == process->status.stack_start) &&
           pread(process->memory_fd, &byte, 1, 0) != 0;
}

bool process_is_alive(const struct process *process)
{
    struct process_status status;
    return find_live_thread(process, &status) != 0 && has_same_memory(process, &status);
}

static bool explain_exec(const struct process *process, struct error *error)
{
    AUTO_TEXT name = {0};
    process_command(process->pid, false, &name);
    (void)error_set(error, "process %d called exec, and now runs another program (%s)",
                    process->pid, text_string(&name));
    return error_remedy(error, "Its old heap is gone. If the new program is Python, run pyheapdump "
                               "again.");
}

static bool explain_exit(const struct process *process, struct error *error)
{
    struct process_status zombie;
    bool has_status = process_read_status("/proc", process->pid, &zombie) &&
                      zombie.start_ticks == process->status.start_ticks && status_is_dead(&zombie);
    int signal = has_status && WIFSIGNALED(zombie.exit_status) ? WTERMSIG(zombie.exit_status) : 0;
    enum oom_kill kill =
        has_status && signal != SIGKILL ? OOM_KILL_NONE : limits_oom_kill(&process->limits);
    if (kill != OOM_KILL_NONE) {
        (void)error_set(error,
                        "process %d was %skilled by the OOM killer before it could be copied",
                        process->pid, kill == OOM_KILL_IN_GROUP && has_status ? "" : "probably ");
        return error_remedy(error, "The kernel's log has the details. To catch the next one on its "
                                   "way there: pyheapdump -p PID --when-rss 50%%,90%% DIR");
    }
    if (signal != 0)
        (void)error_set(error, "process %d exited on signal %d before it could be copied",
                        process->pid, signal);
    else
        (void)error_set(error, "process %d exited before it could be copied", process->pid);
    return error_remedy(error, "If it was restarted, find its new id with: pyheapdump --list");
}

bool process_is_gone(const struct process *process, struct error *error)
{
    struct process_status status;
    for (double until = clock_now() + SETTLING_SECONDS;; clock_sleep(1e-3)) {
        bool is_running = find_live_thread(process, &status) != 0;
        if (is_running && status.rss > 0 && !has_same_memory(process, &status))
            return explain_exec(process, error);
        if (!is_running || clock_now() > until)
            return explain_exit(process, error);
    }
}

static bool read_mappings(struct process *process, struct error *error)
{
    AUTO_TEXT maps = {0};
    if (!file_read_text(&maps, "/proc/%d/maps", process->reader))
        return errno == EACCES || errno == EPERM ? permission_refused(process->reader, error)
                                                 : process_is_gone(process, error);
    process->source.mappings.list.count = 0;
    mappings_parse(&process->source.mappings, text_string(&maps));
    return true;
}

bool process_follow(struct process *process)
{
    struct process_status status;
    pid_t reader = find_live_thread(process, &status);
    if (reader == 0 || !has_same_memory(process, &status))
        return false;
    process->reader = reader;
    process->status = status;
    return true;
}

bool process_refresh(struct process *process, struct error *error)
{
    return process_follow(process) ? read_mappings(process, error)
                                   : process_is_gone(process, error);
}

static bool open_memory(struct process *process, struct error *error)
{
    uint64_t entry;
    process->memory_fd = open_entry(process, "mem", O_RDONLY);
    int code = errno;
    process->pagemap_fd = open_entry(process, "pagemap", O_RDONLY);
    process->is_pagemap_denied = process->pagemap_fd < 0 && errno == EACCES;
    if (!file_read_at(process->pagemap_fd, &entry, sizeof entry, 0))
        file_close(&process->pagemap_fd);
    if (process->memory_fd >= 0)
        return true;
    return code == ESRCH || code == ENOENT ? process_is_gone(process, error)
                                           : peek_check_without_file(process, error);
}

bool process_open(struct process *process, pid_t pid, struct error *error)
{
    *process = PROCESS_CLOSED;
    if (!process_read_status("/proc", pid, &process->status)) {
        (void)error_set(error, "no such process: %d", pid);
        (void)error_remedy(error, "List the Python processes with: pyheapdump --list");
        return error_remedy(error, "A process in a container has another id outside it.");
    }
    process->pid = process->status.pid;
    struct source *source = &process->source;
    snprintf(source->name, sizeof source->name, "process %d", process->pid);
    source->page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    source->owner = process;
    source->read = peek_read;
    source->read_resident = peek_resident;
    source->open_mapped = open_mapped;
    struct process_status status;
    process->reader = find_live_thread(process, &status);
    if (process->reader == 0)
        return process_is_gone(process, error);
    process->status = status;
    if (!read_mappings(process, error) || !open_memory(process, error))
        return false;
    source->root_fd = open_entry(process, "root", O_PATH | O_DIRECTORY);
    source_find_binaries(source);
    return true;
}

void process_weigh(struct process *process)
{
    limits_close(&process->limits);
    limits_open(&process->limits, "", process->reader);
}

void process_shed(struct process *process)
{
    int root_fd = process->source.root_fd;
    process->source.root_fd = -1;
    source_free(&process->source);
    process->source.root_fd = root_fd;
}

void process_close(struct process *process)
{
    source_free(&process->source);
    file_close(&process->memory_fd);
    file_close(&process->pagemap_fd);
    limits_close(&process->limits);
}
