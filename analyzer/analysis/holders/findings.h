/* Divides a holder tree into findings: the things that a programmer would name as the cause. Every
 * holder belongs to one finding or to the overhead, so no byte is reported twice. links.h and
 * division.h have the rules. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_FINDINGS_H
#define ANALYZER_ANALYSIS_HOLDERS_FINDINGS_H

#include "analyzer/analysis/holders/division.h"

/* See parts.h. */
struct part {
    uint32_t holder;
    int64_t weight;
    int64_t count; /* the change of its objects or threads, with holders that read the same */
    bool is_rest;  /* then `count` is of its heaviest type, and `holder` an example of that */
};

enum {
    MOST_PARTS = 4,
};

struct finding {
    uint32_t head; /* the holder that names it */
    bool is_mixed; /* the objects of that name have no one type */
    int64_t weight;
    struct measure change; /* holder_change, summed; `entries` are the head's alone */
    int64_t entries;       /* the head's, in the last snapshot */
    int64_t heads;         /* how many objects have its name, in the last snapshot */
    int64_t heads_change;
    int64_t estimated; /* the part of `change.native` that is in holders marked as estimates */
    uint32_t alias;    /* its biggest entry whose name was another object's before, or NONE */
    uint32_t threads;  /* its heaviest group of threads with equal stacks, or NONE */
    struct part parts[MOST_PARTS]; /* the heaviest first, and the rest last */
    size_t part_count;
    uint32_t number; /* what `finding_of` calls it, however the list is sorted */
};

struct findings {
    const struct holder_tree *tree;
    VEC(struct finding) list; /* the heaviest first */
    uint32_t *finding_of;     /* for each holder; NONE for overhead */
    struct measure overhead;
    int64_t gains; /* the sum of the positive weights of findings and overhead */
    int64_t least; /* a finding that weighs less, either way, is not worth telling */
};

#define AUTO_FINDINGS CLEANUP(findings_free) struct findings

/* A holder's own and native bytes, as holder_change gives them. */
holder_weigher weigh_change;
/* Its private bytes, likewise. */
holder_weigher weigh_private;

struct findings findings_compute(const struct holder_tree *tree, holder_weigher *weigh,
                                 struct threshold threshold);
void findings_free(struct findings *findings);

#endif
