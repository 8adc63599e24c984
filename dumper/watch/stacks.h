/* Turns the frames of a hit into names and lines. That is to be done soon: code can be freed. */
#ifndef DUMPER_WATCH_STACKS_H
#define DUMPER_WATCH_STACKS_H

#include "dumper/cpython/python.h"
#include "dumper/watch/bpf/protocol.h"
#include "dumper/watch/observations.h"

/* It borrows the first two, and the rest starts as zeros. */
struct stack_reader {
    const struct python *python;
    struct observations *observations;
    struct map known; /* a raw frame's hash, to its place in `frames` */
    VEC(struct detail) frames;
    double known_since;
};

/* The id in the observations' stacks. */
uint32_t stack_read(struct stack_reader *reader, const struct raw_frame *frames, size_t count);
/* Equal for stacks that are at the same instructions. It reads nothing. */
uint64_t stack_hash(const struct layout *layout, const struct raw_frame *frames, size_t count);
void stack_reader_free(struct stack_reader *reader);

#endif
