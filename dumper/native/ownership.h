/* The rule of ownership, on a graph of pointers. It reads no memory.
 *
 * A piece belongs to the root that has the surest way to it: the fewest doubtful pointers, and then
 * the fewest of any kind. It is shared with every object that has as sure a way, or whose way ends
 * with a regular pointer from outside the piece's structure. A structure is the pieces that all
 * lead to each other. Where many of those point to one by the same field, as all nodes of an lxml
 * tree do to their document, that pointer counts backwards: a stale pointer may well hit one of
 * thousands of nodes, and must not get the tree by it. */
#ifndef DUMPER_NATIVE_OWNERSHIP_H
#define DUMPER_NATIVE_OWNERSHIP_H

#include "common/graph/graph.h"
#include "common/intern.h"

/* What speaks for a pointer, from most to least. */
enum grade {
    GRADE_BINDING, /* the piece is this root's own, and other pointers to it don't count */
    GRADE_REGULAR, /* others of its source's kind have such a pointer in the same field */
    GRADE_PLAIN,   /* it leads to the start of a piece */
    /* The piece is this root's own, but only C code holds the root, and does so by that piece. So
     * the ways to it are other roots' if there are any. */
    GRADE_HELD,
    GRADE_DOUBTFUL, /* it may well be stale, or no pointer */
    GRADE_FAINT,    /* it is on a stack, where most are stale */
};

/* An edge's form. Only sure pointers make pieces one structure. */
static inline uint8_t grade_form(enum grade grade)
{
    return (uint8_t)(grade << EDGE_KIND_BITS | (grade > GRADE_PLAIN ? EDGE_WEAK : EDGE_STRONG));
}

/* Added to the form of a pointer that is one of many, in the same field, to the same piece. */
#define FORM_ONE_OF_MANY 128

static inline enum grade grade_of(uint8_t form)
{
    return (enum grade)((form & ~FORM_ONE_OF_MANY) >> EDGE_KIND_BITS);
}

/* The nodes are the pieces, and then the roots. An owner is a root's node or, from the number of
 * nodes on, a share. */
struct ownership {
    const struct graph *graph;
    struct graph reverse;
    uint32_t *structure; /* by node: equal for those that lead to each other */
    uint32_t *owner;     /* by node; NONE for a piece that no root leads to */
    bool *is_sure;       /* by node: a way to it has no doubtful pointer */
    /* Each share's users, sorted: at least two roots or earlier shares. */
    struct intern_table shares;
};

/* The roots from `first_sharing` on are objects. The others, such as libraries, share nothing: they
 * own a piece only if no object's way to it is as sure. */
void ownership_compute(struct ownership *ownership, const struct graph *graph, uint32_t first_root,
                       uint32_t first_sharing, struct budget *budget);
void ownership_free(struct ownership *ownership);

static inline bool ownership_is_share(const struct ownership *ownership, uint32_t owner)
{
    return owner != NONE && owner >= ownership->graph->node_count;
}

/* These are for an owner that is a share. */
size_t ownership_user_count(const struct ownership *ownership, uint32_t share);
uint32_t ownership_user(const struct ownership *ownership, uint32_t share, size_t number);

#endif
