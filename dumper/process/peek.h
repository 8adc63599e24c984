/* Reading a live process's memory without adding to it.
 *
 * process_vm_readv is the fast way, but it pins each page, and the kernel first gives the process
 * its own copy of one that it shares with a forked relative. /proc/PID/mem doesn't. Either way, a
 * page that isn't resident becomes so. */
#ifndef DUMPER_PROCESS_PEEK_H
#define DUMPER_PROCESS_PEEK_H

#include "dumper/process/process.h"

/* The `read` of a process's source, for a few words at a time. It touches only resident pages, and
 * takes the others from their files or as zeros. For swapped ones, see process.limits. */
bool peek_read(const struct source *source, uint64_t address, void *bytes, size_t length);

/* The source's `read_resident`. */
bool peek_resident(const struct source *source, uint64_t address, void *bytes, size_t length);

/* Reads pages that the caller has chosen. `may_pin` says that they are the process's alone. Returns
 * how many bytes it read, which is 0 if the first can't be; or -1 if the memory is gone. */
ssize_t peek_pages(const struct process *process, uint64_t address, void *bytes, size_t length,
                   bool may_pin);

/* Appends the command with its arguments; or just its name, if they would have to be brought back
 * from swap and may not be. */
void peek_command(const struct process *process, struct text *command);

/* For a process whose /proc/PID/mem is closed to us: fails unless the fast way is open, and would
 * do no harm. */
bool peek_check_without_file(const struct process *process, struct error *error);

#endif
