#include "dumper/process/status.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "common/format.h"

enum {
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_START_TIME = 22,
    STAT_START_STACK = 28,
    STAT_ARGUMENTS_START = 48,
    STAT_ARGUMENTS_END = 49,
    STAT_EXIT_CODE = 52,
};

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

/* Fields count from 1. The command, field 2, is in parentheses and may hold anything. */
static uint64_t stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');
    for (int field = 2; at != NULL && field < number; field++)
        at = strchr(at + 1, ' ');
    return at != NULL ? strtoull(at, NULL, 10) : 0;
}

static void read_stat(const char *proc, pid_t thread, struct process_status *status)
{
    AUTO_TEXT stat = {0};
    file_read_text(&stat, "%s/%d/stat", proc, status->pid);
    status->faults = stat_field(text_string(&stat), STAT_MINOR_FAULTS) +
                     stat_field(text_string(&stat), STAT_MAJOR_FAULTS);
    status->start_ticks = stat_field(text_string(&stat), STAT_START_TIME);
    status->exit_status = (int)stat_field(text_string(&stat), STAT_EXIT_CODE);
    /* The leader may be a zombie, which has no memory to tell of. */
    if (thread != status->pid) {
        text_truncate(&stat, 0);
        file_read_text(&stat, "%s/%d/stat", proc, thread);
    }
    status->stack_start = stat_field(text_string(&stat), STAT_START_STACK);
    status->arguments = (struct range){stat_field(text_string(&stat), STAT_ARGUMENTS_START),
                                       stat_field(text_string(&stat), STAT_ARGUMENTS_END)};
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
        .mapped = proc_field(fields, "VmSize:", 10) * KIB,
        .rss = proc_field(fields, "VmRSS:", 10) * KIB,
        .rss_anonymous = proc_field(fields, "RssAnon:", 10) * KIB,
        .swap = proc_field(fields, "VmSwap:", 10) * KIB,
        .page_tables = proc_field(fields, "VmPTE:", 10) * KIB,
    };
    if (*find_line(fields, "RssAnon:") == '\0') /* gVisor doesn't tell */
        status->rss_anonymous = status->rss;
    const char *at = find_line(fields, "Uid:");
    for (size_t i = 0; i < COUNT_OF(status->uid); i++) {
        char *end;
        status->uid[i] = (uid_t)strtoul(at, &end, 10);
        at = end;
    }
    read_stat(proc, pid, status);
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
