/* A leak can be many threads, modules or variables that are each small, and that differ only in
 * their names. Holders of such a family get one pattern, with a * for what differs:
 * <thread *>.<work>.data, or plugin_*.TABLE. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_FAMILIES_H
#define ANALYZER_ANALYSIS_HOLDERS_FAMILIES_H

#include "analyzer/analysis/holders/tree.h"

/* A member that has most of its family's bytes keeps its own name, and so does a library or a
 * group of threads. */
void families_rename(struct holder_tree *tree);

#endif
