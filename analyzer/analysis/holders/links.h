/* The first step towards findings: which holder belongs to which. The holder tree tells what
 * dominates what, but a programmer would blame `RESULTS` for `last = RESULTS[-1]`, and sys.modules
 * for a module. So a holder belongs to its parent, except that:
 *
 * - a module belongs to sys.modules, and an immortal str to the table of interned strings;
 * - what one collection shares with mere names belongs to that collection;
 * - a registry of weak references belongs to the objects that they lead to, and goes with them.
 *
 * A head is where a finding can start: a root, a variable, or what several collections share
 * outside any one variable. The variables of a family of modules or classes are no heads, as the
 * family is the cause. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_LINKS_H
#define ANALYZER_ANALYSIS_HOLDERS_LINKS_H

#include "analyzer/analysis/holders/tree.h"

/* A container with fewer is a record, not a collection. */
#define COLLECTION_ENTRIES 8

struct link {
    uint32_t above; /* the holder that it belongs to, or NONE; links can form a cycle */
    bool is_head;
    bool is_entry;     /* it has a name of its own, but belongs to a collection as an entry */
    bool is_shared;    /* collections under its head share it */
    bool is_imported;  /* it is one of a wave of modules that are new since the first snapshot */
    bool is_installed; /* it is a module of Python or of a library, whose file was loaded once */
};

/* Returns a link for each holder, for the caller to free. `subtrees` is from subtrees_sum. */
struct link *links_find(const struct holder_tree *tree, const struct subtree *subtrees);

#endif
