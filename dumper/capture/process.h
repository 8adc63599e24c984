/* A live process, as /proc and process_vm_readv show it. Nothing here stops or changes it. */
#ifndef DUMPER_CAPTURE_PROCESS_H
#define DUMPER_CAPTURE_PROCESS_H

#include <sys/types.h>

#include "dumper/capture/source.h"

/* From /proc/PID/status and /proc/PID/stat. */
struct process_status {
    pid_t pid; /* of the thread group */
    pid_t parent;
    pid_t tracer;
    uid_t uid[3]; /* real, effective, saved */
    char state;
    uint64_t threads;
    uint64_t capabilities; /* effective */
    uint64_t rss;
    uint64_t rss_anonymous;
    uint64_t swap;
    uint64_t start_ticks; /* with the pid, this tells one process from every other */
};

struct process {
    struct source source; /* first, so that its callbacks can find the process */
    pid_t pid;
    pid_t reader; /* a live thread to read through: the leader may be a zombie */
    struct process_status status;
};

#define AUTO_PROCESS CLEANUP(process_close) struct process
#define PROCESS_CLOSED ((struct process){.source.root_fd = -1})

/* `pid` may be any of the process's threads. Fails with the cause and remedy if the process doesn't
 * exist or can't be read. */
bool process_open(struct process *process, pid_t pid, struct error *error);
/* Reads the status and the mappings again, without looking at binaries. */
bool process_refresh(struct process *process, struct error *error);
/* Sets the error for a process that has ended, and returns false. */
bool process_exited(const struct process *process, struct error *error);
bool process_is_alive(const struct process *process);
void process_close(struct process *process);

/* `proc` is where procfs is mounted. Returns false if there is no such process. */
bool process_read_status(const char *proc, pid_t pid, struct process_status *status);
/* Appends the numeric entries of a directory: process ids, or thread ids. */
void process_list_ids(const char *directory, vec_u32 *ids);
void process_list_threads(pid_t pid, vec_u32 *ids);
/* Appends the command, with its arguments only if asked, as they may hold secrets. */
void process_command(pid_t pid, bool with_arguments, struct text *command);

/* The number after `name` at the start of a line, in /proc's "Name: value" files; or 0. */
uint64_t proc_field(const char *text, const char *name, int base);

#endif
