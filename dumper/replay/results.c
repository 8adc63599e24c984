#include "dumper/replay/results.h"

uint64_t results_length(uint64_t request_count, uint64_t visited_capacity)
{
    return sizeof(struct replay_results) + request_count * sizeof(struct replay_answer) +
           visited_capacity * sizeof(uint64_t);
}

uint64_t results_collect(const void *file, const struct replay_request *requests,
                         uint64_t request_count, uint64_t visited_capacity,
                         struct replay_output *output)
{
    const struct replay_results *results = file;
    const struct replay_answer *answers = (const struct replay_answer *)(results + 1);
    const uint64_t *visited = (const uint64_t *)(answers + request_count);
    uint64_t count = MIN(results->answered, request_count);
    uint64_t used = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct replay_answer answer = answers[i];
        if (answer.status == REPLAY_NOT_RUN || answer.status > REPLAY_SKIPPED)
            return i;
        if (answer.status == REPLAY_CRASHED)
            vec_push(&output->crashes, (struct replay_crash){requests[i].operation, answer.value});
        if (answer.status != REPLAY_DONE) {
            answer.value = 0;
        } else if (requests[i].operation == REPLAY_TRAVERSE) {
            if (answer.value > visited_capacity - used)
                return i;
            for (uint64_t end = used + answer.value; used < end; used++)
                vec_push(&output->visited, visited[used]);
        }
        vec_push(&output->answers, answer);
    }
    return count;
}

void replay_output_free(struct replay_output *output)
{
    vec_free(&output->answers);
    vec_free(&output->visited);
    vec_free(&output->crashes);
}
