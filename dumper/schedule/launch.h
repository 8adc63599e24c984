/* The command that pyheapdump has started. It has our streams, terminal and process group, and all
 * else as we were given it. It gets our signals, and runs on if we die. */
#ifndef DUMPER_SCHEDULE_LAUNCH_H
#define DUMPER_SCHEDULE_LAUNCH_H

#include <sys/signalfd.h>
#include <sys/types.h>

#include "common/error.h"

struct launched {
    pid_t pid;
    bool has_ended;
    int status; /* as from wait */
};

/* Call it before any limit, signal or stream has been changed. Afterwards our output goes to
 * stderr, every signal is blocked, and orphans below the command become our children. Setting
 * SIGCHLD's action after that would lose the news of its end. If there is no such program, it
 * reports that, and ends as it would in a shell. */
bool launch_start(struct launched *launched, char *const *words, struct error *error);
/* Passes on a signal that we got, unless the command has it already. */
void launch_relay(const struct launched *launched, const struct signalfd_siginfo *signal);
/* Returns its exit status once it has ended, or 128 plus the signal that killed it. */
int launch_wait(struct launched *launched);

#endif
