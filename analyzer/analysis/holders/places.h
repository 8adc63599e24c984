/* The tree that the links of links.h make. Holders that read the same under one head are one place.
 */
#ifndef ANALYZER_ANALYSIS_HOLDERS_PLACES_H
#define ANALYZER_ANALYSIS_HOLDERS_PLACES_H

#include "analyzer/analysis/holders/links.h"

struct place {
    uint32_t parent; /* an earlier place, or NONE */
    uint32_t head;   /* the nearest at or above it */
    uint32_t holder; /* its heaviest */
    int64_t weight;  /* of its own holders */
    int64_t count;   /* the change of their objects, or threads */
    /* It is program text or the interpreter's own, and not data. Nothing is that in the modules of
     * a wave of imports since the first snapshot: those are the new entries of sys.modules. */
    bool is_definition;
    bool is_imported;  /* it is in such a module */
    bool is_installed; /* it is a module of Python or of a library, whose file was loaded once */
    bool is_entry;     /* it has a name of its own, but is here as an entry of its parent */
    bool is_passing;   /* it is in such an entry, whose name was another object's before */
    bool is_shared;    /* it is in what collections under its head share */
};

struct places {
    VEC(struct place) list;
    uint32_t *of_holder;
    struct subtree *subtrees; /* by holder */
};

#define AUTO_PLACES CLEANUP(places_free) struct places

/* The bytes of a holder that matter to the question. They may be negative. */
typedef int64_t holder_weigher(const struct holder_tree *tree, uint32_t holder);

struct places places_find(const struct holder_tree *tree, holder_weigher *weigh);
void places_free(struct places *places);

/* Equal for holders that the same owners share. */
uint64_t holder_owners_key(const struct holder_tree *tree, const struct holder_node *holder);

#endif
