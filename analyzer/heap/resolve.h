/* Finds the objects that the user means by an OBJ argument: an address, a path or a pattern. */
#ifndef ANALYZER_HEAP_RESOLVE_H
#define ANALYZER_HEAP_RESOLVE_H

#include "analyzer/heap/path.h"
#include "analyzer/report.h"

/* Appends all the objects that match. Fails, with suggestions, if there are none. */
bool resolve_all(struct pathfinder *finder, const char *text, vec_u32 *objects,
                 struct error *error);
/* Where several match it takes the one that retains most, and says so in the report. */
bool resolve_one(struct pathfinder *finder, const char *text, struct report *report,
                 struct object *object, struct error *error);

#endif
