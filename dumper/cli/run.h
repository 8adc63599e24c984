/* Doing what the command line asks: a list, one dump, or several. */
#ifndef DUMPER_CLI_RUN_H
#define DUMPER_CLI_RUN_H

#include "dumper/cli/options.h"

/* For ACTION_DUMP and ACTION_LIST. It changes this process's limits and its handling of signals. */
bool run_command(const struct options *options, struct error *error);

#endif
