/* What is said at the end of a garbage profile: the time in collections, the longest, the top
 * types, and what the rows lack. */
#ifndef DUMPER_CLI_PROFILE_SUMMARY_H
#define DUMPER_CLI_PROFILE_SUMMARY_H

#include <stdio.h>

#include "dumper/cli/options.h"
#include "dumper/watch/collections.h"

/* A zeroed one is empty and ready. */
struct profile_summary {
    uint64_t collections;
    double seconds;
    uint64_t collected;
    struct collection longest; /* without its counts */
    uint64_t uncounted;        /* collections whose types are unknown */
    uint64_t cut;
    struct intern_table types;
    vec_u64 counts; /* of each of those */
};

void profile_summary_add(struct profile_summary *summary, const struct collection *collection);
/* Warnings go to stderr, whatever `out` is. */
void profile_summary_print(const struct profile_summary *summary,
                           const struct profile_outcome *outcome, const struct options *options,
                           FILE *out);
void profile_summary_free(struct profile_summary *summary);

#endif
