/* The input is a few requests, and what a subverted helper left in its results file. */
#include "dumper/replay/results.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    struct replay_request requests[16] = {{0}};
    uint64_t count = choose(&choices, 1) % COUNT_OF(requests);
    uint64_t capacity = choose(&choices, 1);
    for (uint64_t i = 0; i < count; i++)
        requests[i].operation = choose(&choices, 1) % (REPLAY_PROBE + 1);

    /* Just what the helper's structures take, so that ASan sees any read beyond them. */
    size_t words =
        (sizeof(struct replay_results) + count * sizeof(struct replay_answer)) / sizeof(uint64_t) +
        capacity;
    require(words * sizeof(uint64_t) <= results_length(count, capacity), NULL);
    AUTO_FREE uint64_t *file = NEW_ARRAY(NULL, uint64_t, words);
    for (size_t i = 0; i < words; i++) {
        uint64_t small = choose(&choices, 1);
        file[i] = small < 224 ? small % 8 : small < 240 ? choose(&choices, 1) : choose(&choices, 8);
    }

    CLEANUP(replay_output_free) struct replay_output output = {0};
    uint64_t answered = results_collect(file, requests, count, capacity, &output);
    require(answered <= count && answered == output.answers.count, NULL);
    uint64_t owned = 0;
    for (uint64_t i = 0; i < answered; i++) {
        const struct replay_answer *answer = &output.answers.items[i];
        require(answer->status <= REPLAY_SKIPPED, NULL);
        if (requests[i].operation == REPLAY_TRAVERSE && answer->status == REPLAY_DONE)
            require(!__builtin_add_overflow(owned, answer->value, &owned), NULL);
    }
    require(owned == output.visited.count && owned <= capacity, NULL);
    return 0;
}
