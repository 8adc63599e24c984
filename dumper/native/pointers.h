/* The graph of pointers: from objects' C fields, libraries' variables and threads to pieces, and
 * between pieces. Nothing says which words are pointers, or which of those are still in use, so
 * each has a grade. */
#ifndef DUMPER_NATIVE_POINTERS_H
#define DUMPER_NATIVE_POINTERS_H

#include "dumper/discover/inventory.h"
#include "dumper/native/ownership.h"
#include "dumper/native/registry.h"

/* In the order of their nodes. */
enum origin_kind {
    ORIGIN_THREAD,     /* an index in the heap's threads */
    ORIGIN_LIBRARY,    /* an index in the source's binaries */
    ORIGIN_DEFINITION, /* the id of a module or class, whose C memory is its library's */
    ORIGIN_OBJECT,     /* the id of any other object */
};

/* A root of the graph. */
struct pointer_origin {
    enum origin_kind kind;
    uint32_t id;
};

/* A piece's pointer to an object whose count has a surplus. */
struct mention {
    uint32_t piece;
    uint32_t object;
};

struct pointers {
    struct graph graph; /* for ownership.h */
    VEC(struct pointer_origin) origins;
    uint32_t first_root;
    uint32_t first_object;
    VEC(struct mention) mentions;
};

struct pointers_input {
    const struct inventory *inventory;
    const struct registry *registry;
    const struct runtime_state *state;
    const struct heap *heap;
    const int32_t *surplus; /* by object */
};

void pointers_find(struct pointers *pointers, const struct pointers_input *input);
void pointers_free(struct pointers *pointers);

/* For a node that is a root. */
static inline struct pointer_origin pointers_origin(const struct pointers *pointers, uint32_t node)
{
    return pointers->origins.items[node - pointers->first_root];
}

#endif
