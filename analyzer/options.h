/* The command line. */
#ifndef ANALYZER_OPTIONS_H
#define ANALYZER_OPTIONS_H

#include "analyzer/command.h"

struct options {
    bool help;
    bool version;
    const struct command *command; /* NULL only with help or version */
    VEC(char *) files;             /* a directory of a series is replaced by its snapshots */
    void (*render)(const struct report *report, FILE *out);
    struct request request; /* all but its snapshots */
};

/* `options` starts zeroed, and borrows from `argv`. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
/* Also closes the request's snapshots. */
void options_free(struct options *options);

#endif
