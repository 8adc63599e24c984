/* What is said of copy-on-write. */
#ifndef ANALYZER_WORDING_UNSHARING_H
#define ANALYZER_WORDING_UNSHARING_H

#include "analyzer/analysis/holders/unsharing.h"
#include "analyzer/render/answer.h"

/* For a ranking by growth, which can't see it: says so if it is the story, and where. */
void say_if_unshared(struct answer *answer, const struct ranking *growth);
void say_step_for_unshared(struct answer *answer, const struct holder_tree *tree);
/* The section "rows", with the findings by their private bytes, and what is said around it. Both
 * snapshots have those. */
void list_private(struct answer *answer, const struct ranking *ranking, size_t limit);

#endif
