/* The paths to all the instances of a type, merged by pattern. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_TYPE_PATHS_H
#define ANALYZER_ANALYSIS_OBJECTS_TYPE_PATHS_H

#include "analyzer/analysis/objects/path.h"
#include "analyzer/analysis/objects/types.h"

struct type_path {
    struct path_pattern pattern;
    int64_t count;
    int64_t size;
    int64_t native;
    uint32_t example;
};

struct type_paths {
    VEC(struct type_path) list; /* the commonest first; the caller frees it */
    int64_t count;              /* of all */
    int64_t size;
    int64_t native;
};

struct type_paths type_paths_find(struct pathfinder *finder, const struct type_choice *choice);

#endif
