/* The state of the runtime in an image: its interpreters, their threads, and the objects on the
 * collectors' lists. */
#ifndef DUMPER_CPYTHON_STATE_H
#define DUMPER_CPYTHON_STATE_H

#include "dumper/cpython/locate.h"
#include "dumper/image/image.h"
#include "schema/heap.h"

struct interpreter {
    uint64_t address;
    int64_t id;
};

struct thread {
    uint64_t address;
    uint64_t interpreter;
    uint64_t ident;
    uint64_t gil; /* the lock that it runs under */
};

struct state {
    VEC(struct interpreter) interpreters; /* the main one first */
    VEC(struct thread) threads;           /* each interpreter's oldest first */
    /* The address of each tracked object, plus its generation in the low bits. */
    vec_u64 tracked;
    uint64_t frozen;
    bool collecting;
    bool torn; /* a list was being changed, so objects may be missing from `tracked` */
};

#define TRACKED_GENERATION 3

/* Fails only if the runtime has no interpreter. The caller frees the state either way. */
bool state_read(struct state *state, const struct image *image, const struct runtime *runtime,
                struct error *error);
/* Adds the facts about the main interpreter's collector. */
void state_record_collector(const struct state *state, const struct image *image,
                            const struct runtime *runtime, struct heap *heap);
/* False if sys.modules is not in the image, without which nothing in a heap has a name. */
bool state_has_modules(const struct state *state, const struct image *image,
                       const struct runtime *runtime);
void state_free(struct state *state);

#endif
