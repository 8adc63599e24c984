/* What would be freed if some objects were. That includes what they hold jointly. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_FREED_H
#define ANALYZER_ANALYSIS_OBJECTS_FREED_H

#include "analyzer/analysis/objects/counter.h"
#include "analyzer/analysis/objects/types.h"

/* Counts it under the numbers of its types' names, the biggest first. `dropped` has no object
 * twice. `kept` becomes the bytes of the buffers that they use, but that others keep alive. */
struct counter freed_count(const struct type_names *types, const vec_u32 *dropped, int64_t *kept);

#endif
