#include "dumper/capture/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/capture/permission.h"

static const char *find_line(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)) != NULL; at++)
        if (at == text || at[-1] == '\n')
            return at + strlen(name) + strspn(at + strlen(name), " \t");
    return "";
}

uint64_t proc_field(const char *text, const char *name, int base)
{
    return strtoull(find_line(text, name), NULL, base);
}

/* Field 22. The command, field 2, is in parentheses and may hold anything. */
static uint64_t read_start_ticks(const char *proc, pid_t pid)
{
    AUTO_TEXT text = {0};
    file_read_text(&text, "%s/%d/stat", proc, pid);
    const char *at = strrchr(text_string(&text), ')');
    for (int field = 2; at != NULL && field < 22; field++)
        at = strchr(at + 1, ' ');
    return at != NULL ? strtoull(at, NULL, 10) : 0;
}

bool process_read_status(const char *proc, pid_t pid, struct process_status *status)
{
    AUTO_TEXT text = {0};
    if (!file_read_text(&text, "%s/%d/status", proc, pid))
        return false;
    const char *fields = text_string(&text);
    *status = (struct process_status){
        .pid = (pid_t)proc_field(fields, "Tgid:", 10),
        .parent = (pid_t)proc_field(fields, "PPid:", 10),
        .tracer = (pid_t)proc_field(fields, "TracerPid:", 10),
        .state = *find_line(fields, "State:"),
        .threads = proc_field(fields, "Threads:", 10),
        .capabilities = proc_field(fields, "CapEff:", 16),
        .rss = proc_field(fields, "VmRSS:", 10) * KIB,
        .rss_anonymous = proc_field(fields, "RssAnon:", 10) * KIB,
        .swap = proc_field(fields, "VmSwap:", 10) * KIB,
    };
    const char *at = find_line(fields, "Uid:");
    for (size_t i = 0; i < COUNT_OF(status->uid); i++) {
        char *end;
        status->uid[i] = (uid_t)strtoul(at, &end, 10);
        at = end;
    }
    status->start_ticks = read_start_ticks(proc, status->pid);
    return status->pid != 0;
}

void process_list_ids(const char *directory, vec_u32 *ids)
{
    DIR *entries = opendir(directory);
    if (entries == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
        uint64_t id;
        if (parse_count(entry->d_name, &id))
            vec_push(ids, (uint32_t)id);
    }
    closedir(entries);
}

void process_list_threads(pid_t pid, vec_u32 *ids)
{
    char directory[32];
    snprintf(directory, sizeof directory, "/proc/%d/task", pid);
    process_list_ids(directory, ids);
}

void process_command(pid_t pid, bool with_arguments, struct text *command)
{
    AUTO_TEXT raw = {0};
    /* Not argv[0]: a process title can hold the whole command line. */
    file_read_text(&raw, "/proc/%d/%s", pid, with_arguments ? "cmdline" : "comm");
    size_t length = text_length(&raw);
    for (size_t i = 0; i < length; i++)
        if (raw.bytes.items[i] == '\0' || raw.bytes.items[i] == '\n')
            raw.bytes.items[i] = ' ';
    while (length > 0 && raw.bytes.items[length - 1] == ' ')
        length--;
    text_append_escaped(command, text_string(&raw), length);
}

static bool read_memory(const struct source *source, uint64_t address, void *bytes, size_t length)
{
    const struct process *process = (const struct process *)source;
    struct iovec local = {bytes, length};
    struct iovec remote = {(void *)(uintptr_t)address, length};
    return process_vm_readv(process->reader, &local, 1, &remote, 1, 0) == (ssize_t)length;
}

static int keep_if_same_file(int fd, const struct mapping *mapping)
{
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_ino != mapping->inode))
        file_close(&fd);
    return fd;
}

/* map_files has the very file, even a deleted one, but only root may use it. The other two ways
 * can lead to a newer file. */
static int open_mapped(struct source *source, const struct mapping *mapping)
{
    const struct process *process = (const struct process *)source;
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->reader,
             mapping->start, mapping->end);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fd = keep_if_same_file(source_open_path(source, mapping_name(&source->mappings, mapping)),
                               mapping);
    if (fd < 0) {
        snprintf(path, sizeof path, "/proc/%d/exe", process->reader);
        fd = keep_if_same_file(open(path, O_RDONLY | O_CLOEXEC), mapping);
    }
    return fd;
}

static bool is_dead(char state)
{
    return state == 'Z' || state == 'X';
}

/* Returns a thread that has not exited, with its status; or 0. */
static pid_t find_live_thread(pid_t pid, struct process_status *status)
{
    if (process_read_status("/proc", pid, status) && !is_dead(status->state))
        return pid;
    AUTO_VEC vec_u32 threads = {0};
    process_list_threads(pid, &threads);
    vec_each (thread, &threads)
        if (process_read_status("/proc", (pid_t)*thread, status) && !is_dead(status->state))
            return (pid_t)*thread;
    return 0;
}

bool process_is_alive(const struct process *process)
{
    struct process_status status;
    return find_live_thread(process->pid, &status) != 0 &&
           status.start_ticks == process->status.start_ticks && status.rss > 0;
}

bool process_exited(const struct process *process, struct error *error)
{
    (void)error_set(error, "process %d exited before it could be copied", process->pid);
    return error_remedy(error, "If it was restarted, find its new id with: pyheapdump --list");
}

bool process_refresh(struct process *process, struct error *error)
{
    struct process_status status;
    process->reader = find_live_thread(process->pid, &status);
    if (process->reader == 0 || status.start_ticks != process->status.start_ticks)
        return process_exited(process, error);
    process->status = status;
    AUTO_TEXT maps = {0};
    if (!file_read_text(&maps, "/proc/%d/maps", process->reader))
        return errno == EACCES || errno == EPERM ? permission_refused(process->reader, error)
                                                 : process_exited(process, error);
    process->source.mappings.list.count = 0;
    mappings_parse(&process->source.mappings, text_string(&maps));
    return true;
}

/* Reading memory takes more rights than reading the mappings does. */
static bool check_readable(const struct process *process, struct error *error)
{
    vec_each (mapping, &process->source.mappings.list) {
        char byte;
        if (!mapping_is_private_memory(&process->source.mappings, mapping))
            continue;
        if (read_memory(&process->source, mapping->start, &byte, 1))
            return true;
        if (errno == EPERM || errno == ENOSYS)
            return permission_refused(process->reader, error);
        if (errno == ESRCH)
            return process_exited(process, error);
    }
    return true;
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
    source->read = read_memory;
    source->open_mapped = open_mapped;
    if (!process_refresh(process, error) || !check_readable(process, error))
        return false;
    char root[32];
    snprintf(root, sizeof root, "/proc/%d/root", process->reader);
    source->root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    source_find_binaries(source);
    return true;
}

void process_close(struct process *process)
{
    source_free(&process->source);
}
