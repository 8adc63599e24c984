/* The error for an OBJ that names no object, with what the user may have meant. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_MISS_H
#define ANALYZER_ANALYSIS_OBJECTS_MISS_H

#include "analyzer/analysis/objects/walk.h"

/* `walk` is how far `text` could be followed. Returns false. */
bool miss_explain(struct snapshot *snapshot, const char *text, const struct walk *walk,
                  const struct holder_list *holders, struct error *error);

#endif
