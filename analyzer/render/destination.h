/* Where a command that makes a file writes it: to --output, or else to stdout.
 *
 * An ordinary file appears complete or not at all. It replaces an earlier one, unless that is a
 * snapshot. */
#ifndef ANALYZER_RENDER_DESTINATION_H
#define ANALYZER_RENDER_DESTINATION_H

#include <stdio.h>

#include "analyzer/render/answer.h"
#include "common/file.h"

struct destination {
    FILE *stream;
    struct output file; /* not open for stdout, a device, a pipe or a link */
};

#define AUTO_DESTINATION CLEANUP(destination_close) struct destination
#define DESTINATION_CLOSED ((struct destination){.file = OUTPUT_CLOSED})

/* `path` is borrowed, and may be NULL. Unless the content is `legible`, a terminal is refused. */
bool destination_open(struct destination *destination, const char *path,
                      const struct answer *answer, bool legible, struct error *error);
/* Fails if a write has. Otherwise the answer says what was
 * written, and `next_step`, unless it went to stdout. */
bool destination_commit(struct destination *destination, struct answer *answer,
                        const char *next_step, struct error *error);
void destination_close(struct destination *destination);

#endif
