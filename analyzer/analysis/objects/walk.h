/* Follows a written path or pattern through the heap, in time that is linear in its hops. Each
 * reference of an object is followed if the rest of the text starts with it. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_WALK_H
#define ANALYZER_ANALYSIS_OBJECTS_WALK_H

#include "schema/read/holders.h"

struct walk {
    vec_u32 matches; /* each once; the caller frees them */
    /* If there are none: how much of the text could be followed, and to where. */
    size_t followed;
    uint32_t last; /* NONE if not even the start */
};

/* The text has no runs. */
struct walk walk_path(struct snapshot *snapshot, const char *text);
/* For a pattern that can't be followed hop by hop. A hop may then stand for a whole chain of such
 * hops, and the walk may also start in garbage, or from the objects of the holders whose pattern is
 * the longest beginning of the text. If that is all of it, they are the matches. */
struct walk walk_pattern(struct snapshot *snapshot, const char *text,
                         const struct holder_list *holders);

#endif
