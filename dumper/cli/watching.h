/* What --watch and --gc-profile have in common, and the first of them. */
#ifndef DUMPER_CLI_WATCHING_H
#define DUMPER_CLI_WATCHING_H

#include "common/signals.h"
#include "dumper/cli/options.h"
#include "dumper/watch/watch.h"

/* A watcher, during whose life a signal such as Ctrl-C's only ends the watch. */
struct watching {
    struct runtime runtime;
    struct watcher watcher;
    struct held_signals interruption;
};

#define AUTO_WATCHING CLEANUP(watching_close) struct watching

/* Fails with the cause and remedy. The struct must stay where it is, and the caller closes it
 * either way. */
bool watching_open(struct watching *watching, const struct options *options,
                   struct process *process, struct error *error);
void watching_close(struct watching *watching);

/* Watches as the options say, if the dump that is to follow can be expected to work. */
bool watching_observe(const struct options *options, struct process *process,
                      struct observations *observations, struct error *error);

#endif
