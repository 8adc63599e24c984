/* A live process, as /proc shows it. Nothing here stops or changes it, or adds to its memory. */
#ifndef DUMPER_PROCESS_PROCESS_H
#define DUMPER_PROCESS_PROCESS_H

#include "dumper/process/limits.h"
#include "dumper/process/status.h"
#include "dumper/target/source.h"

struct process {
    struct source source;
    pid_t pid;
    pid_t reader; /* a live thread to read through: the leader may be a zombie */
    struct process_status status;
    /* /proc/PID/mem and /proc/PID/pagemap, or -1. They stay with the program that was running. */
    int memory_fd;
    int pagemap_fd;
    bool is_pagemap_denied; /* there is one, but not for us */
    /* Opened by process_weigh. Until then no read through `source` brings a page back from swap,
     * and afterwards only while the process has room for it. */
    struct limits limits;
    bool missed_swapped_page; /* such a read has failed for that reason */
};

#define AUTO_PROCESS CLEANUP(process_close) struct process
#define PROCESS_CLOSED ((struct process){.source.root_fd = -1, .memory_fd = -1, .pagemap_fd = -1})

/* `pid` may be any of the process's threads. Fails with the cause and remedy if the process doesn't
 * exist or can't be read. */
bool process_open(struct process *process, pid_t pid, struct error *error);
/* Finds the limits that the process is under now. */
void process_weigh(struct process *process);
/* Reads the status again. Returns false unless the process is alive, as below. */
bool process_follow(struct process *process);
/* Reads the status and the mappings again, without looking at binaries. */
bool process_refresh(struct process *process, struct error *error);
/* True while it runs the program that it ran when it was opened. */
bool process_is_alive(const struct process *process);
/* Sets the error for a process that isn't, with what became of it, and returns false. */
bool process_is_gone(const struct process *process, struct error *error);
/* Frees its mappings and binaries, for a process that is only waited for. process_refresh and
 * source_find_binaries bring them back. */
void process_shed(struct process *process);
void process_close(struct process *process);

#endif
