/* Doing what the command line asks for. */
#ifndef DUMPER_CLI_RUN_H
#define DUMPER_CLI_RUN_H

#include "dumper/cli/options.h"

/* Reports any failure, and returns the exit status. */
int run_command(const struct options *options);

#endif
