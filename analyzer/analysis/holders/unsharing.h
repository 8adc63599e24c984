/* Copy-on-write: bytes that a process shared with a forked relative, and now has to itself. */
#ifndef ANALYZER_ANALYSIS_HOLDERS_UNSHARING_H
#define ANALYZER_ANALYSIS_HOLDERS_UNSHARING_H

#include "analyzer/analysis/holders/ranking.h"

/* The part of a change in private bytes that is not new objects or native bytes. */
int64_t unsharing_of(const struct measure *change);
/* That of all holders in a tree of two snapshots, as far as the process has come to share less:
 * filling an array of zeros makes it private too. It is 0 if either snapshot doesn't tell. */
int64_t unsharing_total(const struct holder_tree *tree);
/* True if so much explains more than the findings of a ranking by growth do. */
bool unsharing_is_the_story(int64_t total, const struct ranking *growth);

#endif
