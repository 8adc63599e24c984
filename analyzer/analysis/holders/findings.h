/* Divides a holder tree into findings: the things that a programmer would name as the cause. Every
 * holder belongs to one finding or to the interpreter's overhead, so no byte is reported twice.
 *
 * A finding starts at a variable, at the top of the tree, or where containers share objects. A
 * collection deeper inside a variable, such as a pool's queue, is a finding of its own if it has
 * most of the variable's bytes or much of the heap's. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_FINDINGS_H
#define ANALYZER_ANALYSIS_HOLDERS_FINDINGS_H

#include "analyzer/analysis/holders/tree.h"

/* A place in a finding where many of its bytes are: a holder, with the small ones below it. */
struct part {
    uint32_t holder;
    int64_t weight;
    int64_t count; /* the change of its objects or threads, with holders that read the same */
};

enum {
    MOST_PARTS = 4,
    COLLECTION_ENTRIES = 8, /* a container with fewer is a record, not a collection */
};

struct finding {
    uint32_t head; /* the holder that names it */
    int64_t weight;
    struct measure change; /* holder_change, summed; `entries` are the head's alone */
    int64_t entries;       /* the head's, in the last snapshot */
    int64_t heads;         /* how many objects have its name, in the last snapshot */
    int64_t heads_change;
    int64_t estimated; /* the part of `change.native` that is in holders marked as estimates */
    uint32_t threads;  /* its heaviest group of threads with equal stacks, or NONE */
    struct part parts[MOST_PARTS]; /* the heaviest first */
    size_t part_count;
    uint32_t number; /* what `finding_of` calls it, however the list is sorted */
};

struct findings {
    const struct holder_tree *tree;
    VEC(struct finding) list; /* the heaviest first */
    uint32_t *finding_of;     /* for each holder; NONE for overhead */
    struct measure overhead;
    int64_t gains; /* the sum of the positive weights of findings and overhead */
};

#define AUTO_FINDINGS CLEANUP(findings_free) struct findings

/* The bytes of a holder that matter to the question. They may be negative. */
typedef int64_t holder_weigher(const struct holder_tree *tree, uint32_t holder);
/* Its own and native bytes, as holder_change gives them. */
holder_weigher weigh_change;

struct findings findings_compute(const struct holder_tree *tree, holder_weigher *weigh);
/* The weight of the findings that each weigh less than `least`, either way. */
int64_t findings_remainder(const struct findings *findings, int64_t least);
void findings_free(struct findings *findings);

#endif
