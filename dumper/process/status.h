/* What /proc tells anyone about a process: its state, its size, its threads and its command. */
#ifndef DUMPER_PROCESS_STATUS_H
#define DUMPER_PROCESS_STATUS_H

#include <sys/types.h>

#include "common/text.h"
#include "dumper/target/ranges.h"

/* From /proc/PID/status and /proc/PID/stat. */
struct process_status {
    pid_t pid; /* of the thread group */
    pid_t parent;
    pid_t tracer;
    uid_t uid[3]; /* real, effective, saved */
    char state;
    uint64_t threads;
    uint64_t capabilities; /* effective */
    uint64_t mapped;
    uint64_t rss;
    uint64_t rss_anonymous;
    uint64_t swap;
    uint64_t page_tables;
    uint64_t faults;      /* of all its threads so far */
    uint64_t start_ticks; /* with the pid, this tells one process from every other */
    /* These are 0 without the right to trace the process. */
    uint64_t stack_start; /* an exec moves it */
    struct range arguments;
    int exit_status; /* of a zombie, as from wait */
};

/* `proc` is where procfs is mounted. Returns false if there is no such process. */
bool process_read_status(const char *proc, pid_t pid, struct process_status *status);
/* Appends the numeric entries of a directory: process ids, or thread ids. */
void process_list_ids(const char *directory, vec_u32 *ids);
void process_list_threads(pid_t pid, vec_u32 *ids);
/* Appends the command, with its arguments only if asked, as they may hold secrets. */
void process_command(pid_t pid, bool with_arguments, struct text *command);

/* The number after `name` at the start of a line, in /proc's "Name: value" files; or 0. */
uint64_t proc_field(const char *text, const char *name, int base);

static inline bool status_is_dead(const struct process_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

#endif
