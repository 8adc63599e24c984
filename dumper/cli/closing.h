/* What is said of a run of several dumps as a whole. Each dump has been announced already. */
#ifndef DUMPER_CLI_CLOSING_H
#define DUMPER_CLI_CLOSING_H

#include "dumper/cli/options.h"

/* Before a run that may be silent for long. `context` is the options. */
void closing_say_start(const void *context, pid_t pid);
void closing_say_step_for_tree(const struct options *options);
/* Fails if a dump did, if there is none, or if a series was cut short by its process's end. A
 * series that was interrupted ends the program, by that signal. */
bool closing_of_process(const struct options *options, const struct outcome *outcome,
                        struct error *error);
void closing_of_command(const struct options *options, const struct outcome *outcome,
                        const struct launched *launched);

#endif
