/* The command line of pyheapdump. */
#ifndef DUMPER_CLI_OPTIONS_H
#define DUMPER_CLI_OPTIONS_H

#include "dumper/schedule/supervisor.h"

enum action {
    ACTION_DUMP,
    ACTION_LIST,
    ACTION_HELP,
    ACTION_VERSION,
};

struct options {
    enum action action;
    pid_t pid;
    const char *core;    /* NULL for a process */
    const char *sysroot; /* NULL for this machine's files */
    const char *output;  /* a file, or a directory for a series or a tree */
    char **command;      /* to start, or NULL */
    struct dump_settings dump;
    struct plan plan;
    double watch;           /* seconds, or 0 */
    uint64_t object;        /* to watch, or 0 */
    const char *gc_profile; /* its file, "-", or NULL */
    double profile_for;     /* seconds, or 0 until a signal */
    bool json;
    bool quiet;
    bool verbose;
};

/* The options point into argv. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_print_help(void);

/* True if the dumps are not all made at once. */
static inline bool options_need_supervisor(const struct options *options)
{
    return options->plan.every > 0 || plan_has_triggers(&options->plan);
}

#endif
