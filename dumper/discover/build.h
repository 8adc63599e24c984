/* Turning the objects that were found into the heap's arrays and graph. */
#ifndef DUMPER_DISCOVER_BUILD_H
#define DUMPER_DISCOVER_BUILD_H

#include "dumper/decode/decode.h"
#include "dumper/replay/replay.h"

/* A pointer that is a reference only if its target's count has room for one. */
struct guess {
    uint32_t source;
    uint32_t target;
};

/* Bytes that an object's __sizeof__ claims beyond what its decoder saw. */
struct size_claim {
    uint64_t bytes;
    uint32_t object;
};

/* What is left for the steps after the build. */
struct leftovers {
    VEC(struct guess) guesses;
    VEC(struct size_claim) claims;
};

/* Fails if the heap has more objects or references than a snapshot can. With replay->verify, each
 * difference between a decoder and replay adds a line to `differences`, up to a screenful. */
bool build_graph(struct python *python, const struct replay *replay, struct leftovers *leftovers,
                 struct text *differences, struct error *error);
void leftovers_free(struct leftovers *leftovers);

static inline const struct type *build_type_of(const struct python *python, uint32_t id)
{
    return python->types.all.items[python->heap->type[id]];
}

#endif
