/* One run of pyheapq: its command line, and the answer to that. */
#ifndef ANALYZER_CLI_INVOCATION_H
#define ANALYZER_CLI_INVOCATION_H

#include "analyzer/cli/directory.h"
#include "analyzer/commands/command.h"

struct invocation {
    bool help;
    bool version;
    const struct command *command; /* NULL only with help or version */
    vec_files files;               /* a directory of a series is replaced by its snapshots */
    void (*render)(const struct answer *answer, FILE *out);
    struct request request; /* all but its snapshots */
};

/* `invocation` starts zeroed, and borrows from `argv`. */
bool invocation_parse(struct invocation *invocation, int argc, char **argv, struct error *error);
/* Opens the snapshots, and runs the command on them. */
bool invocation_answer(struct invocation *invocation, struct answer *answer, struct error *error);
/* Also closes the request's snapshots. */
void invocation_free(struct invocation *invocation);

#endif
