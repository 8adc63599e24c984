/* Telling the user that a snapshot is finished. */
#ifndef DUMPER_CLI_ANNOUNCE_H
#define DUMPER_CLI_ANNOUNCE_H

#include "dumper/pipeline/dump.h"

/* Prints the closing line, or its JSON, and any warnings. `next` is the command to try, or NULL. */
void announce_snapshot(const struct options *options, const char *path,
                       const struct dump_result *result, const char *next);

/* The same, with the usual next step for one file. */
void announce_with_next_step(const struct options *options, const char *path,
                             const struct dump_result *result);

#endif
