/* Asking C types about their instances, by running their own code in the sandbox. */
#ifndef DUMPER_REPLAY_REPLAY_H
#define DUMPER_REPLAY_REPLAY_H

#include "dumper/cpython/python.h"
#include "dumper/replay/sandbox.h"

struct replayed {
    uint64_t object;
    uint64_t first; /* its references in replay.visited */
    uint64_t size;  /* what __sizeof__ said, or 0 */
    uint32_t count;
    bool traversed;
    bool failed;
};

struct replay {
    struct python *python;
    bool enabled; /* cleared if it turns out that there can be no sandbox */
    bool verify;  /* traverse every object, to check the decoders */
    struct error why_not;
    struct sandbox sandbox;
    VEC(struct replayed) objects;
    size_t done; /* how many of `objects` have been run */
    vec_u64 visited;
};

void replay_init(struct replay *replay, struct python *python, bool enabled, bool verify);
void replay_free(struct replay *replay);

/* Adds an object to those that are waiting, if its type has anything to tell. */
void replay_consider(struct replay *replay, uint64_t object, const struct type *type);
/* Traverses the objects that are waiting. */
void replay_traverse(struct replay *replay);
/* When all objects are found: sorts them by address, asks their sizes, and learns which of their
 * types' fields the attributes are. */
void replay_finish(struct replay *replay);
/* Runs requests, or returns false if there is no sandbox. */
bool replay_run(struct replay *replay, const vec_request *requests, struct replay_output *output);

/* In getters.c: fills in each replayed type's `getters`. */
void replay_name_fields(struct replay *replay);

#endif
