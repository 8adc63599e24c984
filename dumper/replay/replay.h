/* Asking C types about their instances, by running their own code in the sandbox. */
#ifndef DUMPER_REPLAY_REPLAY_H
#define DUMPER_REPLAY_REPLAY_H

#include "dumper/decode/types.h"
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
    const struct python *python;
    const struct types *types;
    bool enabled; /* cleared if it turns out that there can be no sandbox */
    bool verify;  /* traverse every object, to check the decoders */
    struct error why_not;
    struct sandbox sandbox;
    VEC(struct replayed) objects;
    size_t done; /* how many of `objects` have been run */
    vec_u64 visited;
    bool has_sizes; /* they were asked for */
    uint64_t size_failures;
};

/* Starts a replay that is not enabled. `types` are those of the image, and both are borrowed. */
void replay_init(struct replay *replay, const struct types *types, const struct image *image);
/* Enables it, and finds out how to call the target's code as one of its own threads would. */
void replay_enable(struct replay *replay, const struct runtime_state *state, bool verify);
void replay_free(struct replay *replay);

/* Adds an object to those that are waiting, if its type has anything to tell. */
void replay_consider(struct replay *replay, uint64_t object, const struct type *type);
/* Traverses the objects that are waiting. */
void replay_traverse(struct replay *replay);
/* When all objects are found: sorts them by address, and asks their sizes. */
void replay_ask_sizes(struct replay *replay);
/* Sets `count` to how many references one object's tp_traverse visits, or returns false. */
bool replay_count_references(struct replay *replay, uint64_t object, uint64_t *count);
/* Runs requests, or returns false if there is no sandbox. */
bool replay_run(struct replay *replay, const vec_request *requests, struct replay_output *output);

/* In getters.c, for after that: learns which fields the attributes of the replayed objects are,
 * and fills in their types' `getters`. `types` is the replay's own table. */
void replay_name_fields(struct replay *replay, const struct address_set *objects,
                        struct types *types);

#endif
