/* The containers that share an object, so that dropping one of them does not free it. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_OWNERS_H
#define ANALYZER_ANALYSIS_OBJECTS_OWNERS_H

#include "analyzer/analysis/objects/path.h"

typedef VEC(const char *) vec_patterns;

/* Returns the last step of the path whose object is shared, or NULL. Appends its owners' patterns,
 * each once and in alphabetical order. They last as long as the snapshot. */
const struct path_step *owners_on_path(struct snapshot *snapshot, const struct path *path,
                                       vec_patterns *patterns);

#endif
