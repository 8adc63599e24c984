/* What a command is, and what it is given. command.c has the table of them all. */
#ifndef ANALYZER_COMMANDS_COMMAND_H
#define ANALYZER_COMMANDS_COMMAND_H

#include <stdio.h>

#include "analyzer/render/answer.h"
#include "schema/read/snapshot.h"

/* The options that only some commands take. */
enum option_bit {
    OPTION_TYPE = 1,
    OPTION_SORT = 2,
    OPTION_BY = 4,
    OPTION_DEPTH = 8,
    OPTION_FAIL_OVER = 16,
    OPTION_MIN_SIZE = 32,
    OPTION_OUTPUT = 64,
    OPTION_FORMAT = 128,
    OPTION_BASE = 256,
    OPTION_FAIL_OVER_USED = 512,
    OPTION_NATIVE = 1024,
};

#define UNLIMITED ((size_t)INT64_MAX)

struct request {
    VEC(struct snapshot) snapshots; /* open, in the order given */
    struct routes routes;           /* theirs */
    VEC(const char *) arguments;    /* those after the snapshots */
    const char *directory;          /* the last that was given in place of snapshots, or NULL */
    unsigned given;                 /* option bits */
    size_t limit;
    bool limit_given;
    const char *type; /* these strings are NULL unless given */
    const char *sort;
    const char *by;
    const char *output;
    const char *format;
    const char *base; /* it is also the first of the snapshots */
    uint64_t depth;
    uint64_t fail_over;
    uint64_t fail_over_used;
    uint64_t min_size;
};

bool request_is_by(const struct request *request, const char *key);
/* --min-size, or 0 if it is not given. */
int64_t request_min_size(const struct request *request);
/* Returns false if a read of any of the snapshots has failed since the last call. */
bool request_check_reads(struct request *request, struct error *error);

struct arity {
    size_t least;
    size_t most;
};

struct command {
    const char *name;
    const char *usage;      /* what follows the name */
    const char *purpose;    /* one line */
    const char *help;       /* more about it, its options and examples */
    struct arity snapshots; /* none for a command that opens its arguments itself */
    struct arity arguments;
    unsigned options;
    /* The values that --sort and --by take, as "a|b". */
    const char *sort_choices;
    const char *by_choices;
    bool lists_all;   /* unless there is a --limit */
    bool takes_brief; /* it needs no object but those that a brief snapshot has */
    /* Fills in the answer. It needn't notice a damaged snapshot: the caller checks. */
    bool (*run)(struct request *request, struct answer *answer, struct error *error);
};

extern const struct command command_summary, command_top_types, command_dominators,
    command_retained, command_objects, command_show, command_referrers, command_path, command_diff,
    command_suspects, command_trend, command_processes, command_churn, command_garbage,
    command_threads, command_waste, command_memory, command_sites, command_sample, command_browse,
    command_writers, command_sql, command_report, command_export;

/* Returns NULL, with a suggestion in the error, if there is no such command. */
const struct command *command_find(const char *name, struct error *error);
/* With NULL, the help of the whole program. */
void command_write_help(const struct command *command, FILE *out);

#endif
