/* What will become of each object that no root reaches.
 *
 * CPython's collector frees a set of tracked objects only if it can see every reference to them.
 * It sees none from an untracked or frozen object, and none that a type's tp_traverse leaves out.
 */
#ifndef ANALYZER_ANALYSIS_OBJECTS_CYCLES_H
#define ANALYZER_ANALYSIS_OBJECTS_CYCLES_H

#include "analyzer/analysis/objects/subgraph.h"

enum fate {
    FATE_COLLECTABLE,   /* the next full collection finds it, or frees it with what it finds */
    FATE_DEFERRED,      /* it looks alive to that collection, and goes once other garbage has */
    FATE_FROZEN,        /* frozen garbage, or held by some */
    FATE_UNCOLLECTABLE, /* in or held by a cycle with a reference that the collector can't see */
    FATE_COUNT,
};

struct cycles {
    struct subgraph garbage;
    uint8_t *fate;       /* for each node */
    uint32_t *component; /* strongly connected */
    bool *on_cycle;
};

struct cycles cycles_find(const struct type_names *types);

struct cycle {
    struct text hops; /* the first few, such as .children[0].parent; the caller frees it */
    size_t more;      /* how many others it has */
    bool guessed;
};

/* A shortest cycle from a node that is on one back to it. */
struct cycle cycles_example(const struct cycles *cycles, struct snapshot *snapshot, uint32_t node);
void cycles_free(struct cycles *cycles);

#endif
