/* The containers and variables that share an object, so that dropping one of them does not free it.
 */
#ifndef ANALYZER_ANALYSIS_OBJECTS_OWNERS_H
#define ANALYZER_ANALYSIS_OBJECTS_OWNERS_H

#include "analyzer/analysis/objects/path.h"

typedef VEC(const char *) vec_patterns;

/* Appends the patterns of all that share an object, if they are several: its holder's owners, the
 * containers first, and then the variables that refer to it. One that is there already is left out.
 * They last as long as the snapshot. */
void owners_of_object(struct snapshot *snapshot, uint32_t object, vec_patterns *patterns);
/* Returns the last step of the path whose object is shared, and appends its owners; or NULL. */
const struct path_step *owners_on_path(struct snapshot *snapshot, const struct path *path,
                                       vec_patterns *patterns);
/* Appends the pattern, unless it is there. */
void owners_add(vec_patterns *patterns, const char *pattern);

#endif
