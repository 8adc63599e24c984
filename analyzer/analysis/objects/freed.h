/* What would be freed if some objects were. That includes what they hold jointly. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_FREED_H
#define ANALYZER_ANALYSIS_OBJECTS_FREED_H

#include "analyzer/analysis/objects/fates.h"

struct freed {
    struct counter by_type; /* under the numbers of the types' names, the biggest first */
    int64_t dropped;        /* how many of them are dropped themselves */
    int64_t kept;           /* the bytes of the buffers that they use, but that others keep alive */
};

/* The caller frees the counter. */
struct freed freed_count(const struct type_names *types, const struct dropped *dropped);

#endif
