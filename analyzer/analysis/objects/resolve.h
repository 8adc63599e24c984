/* Finds the objects that the user means by an OBJ argument: an address, a path or a pattern. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_RESOLVE_H
#define ANALYZER_ANALYSIS_OBJECTS_RESOLVE_H

#include "analyzer/analysis/objects/path.h"

/* Appends all the objects that match. Fails, with suggestions, if there are none. */
bool resolve_all(struct pathfinder *finder, const char *text, vec_u32 *objects,
                 struct error *error);
/* Takes the one that retains most, and tells how many match. */
bool resolve_one(struct pathfinder *finder, const char *text, struct object_row *object,
                 int64_t *count, struct error *error);

#endif
