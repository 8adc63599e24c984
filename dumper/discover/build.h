/* Turning the objects that were found into the heap's arrays and graph. It is the second pass of
 * decoding. */
#ifndef DUMPER_DISCOVER_BUILD_H
#define DUMPER_DISCOVER_BUILD_H

#include "dumper/cpython/collector.h"
#include "dumper/decode/decode.h"
#include "dumper/discover/inventory.h"
#include "dumper/replay/replay.h"

struct build_input {
    const struct inventory *inventory;
    struct collector *collector; /* its `tracked` is used up */
    const struct replay *replay;
};

/* Bytes that an object's __sizeof__ claims beyond what its decoder saw. */
struct size_claim {
    uint64_t bytes;
    uint32_t object;
};

typedef VEC(struct added_edge) vec_edge;
typedef VEC(struct size_claim) vec_size_claim;

/* How replay and the decoders went together, in numbers of objects. */
struct replay_outcome {
    uint64_t traversed;
    uint64_t failed;
    uint64_t verified;
    uint64_t different;
    struct text differences; /* a line for each of those, up to a screenful */
};

/* What the build finds that is no part of the heap. */
struct build_output {
    vec_edge guesses;  /* pointers that are references only if their target's count has room */
    vec_u32 unsettled; /* the containers that decode.h calls so */
    vec_size_claim claims;
    /* By object: the bytes to gain, if it is a copy of a str or bytes, or a container. */
    uint32_t *spare;
    struct replay_outcome replayed;
};

/* `decoding` is of the second pass, and its labels are the heap's. Fails if the heap has more
 * references than a snapshot can. The caller frees the output either way. */
bool build_graph(struct build_input input, struct decoding *decoding, struct heap *heap,
                 struct build_output *output, struct error *error);
void build_output_free(struct build_output *output);

#endif
