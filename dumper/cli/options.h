/* The command line of pyheapdump. */
#ifndef DUMPER_CLI_OPTIONS_H
#define DUMPER_CLI_OPTIONS_H

#include "dumper/pipeline/dump.h"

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
    bool children;
    struct dump_settings dump;
    double every;   /* 0 for a single snapshot */
    uint64_t count; /* 0 for no end */
    bool json;
    bool quiet;
    bool verbose;
};

/* The options point into argv. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_print_help(void);

#endif
