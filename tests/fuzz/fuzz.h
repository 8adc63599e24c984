/* What the libFuzzer harnesses share. Each runs in a directory that seeds.py has filled. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdlib.h>
#include <string.h>

#include "common/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input, as a series of choices. */
struct choices {
    const uint8_t *next;
    size_t left;
};

/* A number of up to eight bytes; zeros past the end of the input. */
static inline uint64_t choose(struct choices *choices, size_t bytes)
{
    uint64_t value = 0;
    bytes = MIN(bytes, choices->left);
    memcpy(&value, choices->next, bytes);
    choices->next += bytes;
    choices->left -= bytes;
    return value;
}

/* For what the harness itself needs, whatever the input. */
static inline void require(bool condition, const struct error *error)
{
    if (condition)
        return;
    if (error != NULL)
        error_report(error, "harness");
    abort();
}

#endif
