/* Reading what a helper left in its results file, which code from the target could have written. */
#ifndef DUMPER_REPLAY_RESULTS_H
#define DUMPER_REPLAY_RESULTS_H

#include "common/vec.h"
#include "dumper/replay/protocol.h"

typedef VEC(struct replay_request) vec_request;

struct replay_crash {
    uint64_t operation;
    uint64_t address; /* that it could not read or write; any number at all */
};

/* One answer for each request, in order. A traversal that is done owns the next `value` words of
 * `visited`, which may be any numbers at all. A call that is not done has the value 0. */
struct replay_output {
    VEC(struct replay_answer) answers;
    vec_u64 visited;
    VEC(struct replay_crash) crashes;
};

/* The length of the results file for so many requests and references. */
uint64_t results_length(uint64_t request_count, uint64_t visited_capacity);

/* Appends the answers that the file has, up to the first that makes no sense, and returns how many
 * those are. The helper must have ended. */
uint64_t results_collect(const void *file, const struct replay_request *requests,
                         uint64_t request_count, uint64_t visited_capacity,
                         struct replay_output *output);

void replay_output_free(struct replay_output *output);

#endif
