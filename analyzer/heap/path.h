/* The best path to an object, and how it is written: app.ROWS[3].name.
 *
 * Three additions keep every written path short and good for resolve.h. (.next){500} is a run of
 * equal hops. "..." stands for hops left out. @0x7f00 names the object reached so far, and follows
 * a "..." or a start that many objects share, such as <C code>. */
#ifndef ANALYZER_HEAP_PATH_H
#define ANALYZER_HEAP_PATH_H

#include "analyzer/heap/object.h"

/* What paths of one snapshot have in common. Set `snapshot`, and leave the rest zero. */
struct pathfinder {
    struct snapshot *snapshot;
    struct map root_label_uses;
    struct map patterns; /* of objects, as ids in `pattern_texts` */
    struct intern_table pattern_texts;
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
/* The pattern of the object's path, such as app.ROWS[*].name. It is good until the next call. */
const char *path_pattern(struct pathfinder *finder, uint32_t id, bool *guessed);

void path_free(struct path *path);
void pathfinder_free(struct pathfinder *finder);

#endif
