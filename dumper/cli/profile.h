/* --gc-profile: a row of CSV for each collection and type, as they come, and a summary at the end.
 */
#ifndef DUMPER_CLI_PROFILE_H
#define DUMPER_CLI_PROFILE_H

#include "dumper/cli/options.h"

bool profile_run(const struct options *options, struct process *process, struct error *error);

#endif
