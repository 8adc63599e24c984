/* What is said of the containers that a watch saw change. */
#ifndef ANALYZER_WORDING_WRITERS_H
#define ANALYZER_WORDING_WRITERS_H

#include "analyzer/analysis/holders/writers.h"
#include "analyzer/render/answer.h"

/* Appends its holder's pattern; or, if that only gathers small things up, the object's own name. */
void watched_append_name(struct text *name, const struct holder_tree *tree,
                         const struct watched_group *group);
/* Says how long the watch took, and how far its rows can be trusted. */
void say_before_writers(struct answer *answer, const struct facts *facts, size_t groups);

#endif
