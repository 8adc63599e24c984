/* The best path to an object, and its pattern. A path is kept short with runs and gaps, and gets an
 * address wherever its text alone would not lead to the object: see common/graph/notation.h. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_PATH_H
#define ANALYZER_ANALYSIS_OBJECTS_PATH_H

#include "schema/read/objects.h"
#include "schema/read/references.h"

/* What paths of one snapshot have in common. Set `snapshot`, and leave the rest zero. */
struct pathfinder {
    struct snapshot *snapshot;
    struct map root_uses; /* by route: 1, or 2 for more */
    struct map patterns;  /* by object: a route doubled, plus one if it has a guess */
};

#define AUTO_PATHFINDER CLEANUP(pathfinder_free) struct pathfinder

/* Some hops of a path that are written as one. */
struct path_step {
    uint32_t object; /* where they lead */
    size_t end;      /* the length of the path's text up to here */
    bool guessed;
};

struct path {
    struct text text;
    VEC(struct path_step) steps; /* the first is the start */
    bool guessed;
    bool cut; /* it is too long to follow, and starts with its holder's pattern and "..." */
};

#define AUTO_PATH CLEANUP(path_free) struct path

/* How many hops to follow: for a row of a list, and for an object that is the subject. */
enum {
    PATH_HOPS_LISTED = 250,
    PATH_HOPS_SUBJECT = 10000
};

struct path path_find(struct pathfinder *finder, uint32_t id, size_t most_hops);

/* Such as app.ROWS[*].name. */
struct path_pattern {
    uint32_t route; /* in the snapshot's routes */
    const char *text;
    bool guessed;
};

struct path_pattern path_pattern(struct pathfinder *finder, uint32_t id);

void path_free(struct path *path);
void pathfinder_free(struct pathfinder *finder);

#endif
