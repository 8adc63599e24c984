/* The perf events behind the watchpoints: one for each slot and each of a process's threads. A new
 * thread inherits them; a new process doesn't, and an exec removes them. They send no signal and
 * stop no thread, and they go with our descriptors. */
#ifndef DUMPER_WATCH_EVENTS_H
#define DUMPER_WATCH_EVENTS_H

#include <sys/types.h>

#include "common/vec.h"
#include "dumper/watch/program.h"

enum trap {
    TRAP_WRITE,
    TRAP_ACCESS, /* a read or a write */
    TRAP_EXECUTE,
};

struct events {
    VEC(int) fds[SLOTS];
};

/* They are off at first. The caller closes them either way. */
bool events_open(struct events *events, pid_t pid, const struct hit_program *program,
                 struct error *error);
/* Turns a slot on in all threads. `bytes` is 4 or 8, and divides the address. */
bool events_enable(const struct events *events, unsigned slot, enum trap trap, uint64_t address,
                   unsigned bytes);
void events_disable(const struct events *events, unsigned slot);
void events_close(struct events *events);

#endif
