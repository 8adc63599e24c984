/* The error for an OBJ that names no object, with what the user may have meant. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_MISS_H
#define ANALYZER_ANALYSIS_OBJECTS_MISS_H

#include "analyzer/analysis/objects/walk.h"

/* The biggest holder of this name that has no objects, or NONE. Letter case doesn't matter, nor do
 * a library's brackets. */
uint32_t miss_find_objectless(struct snapshot *snapshot, const struct holder_list *holders,
                              const char *text);
/* `walk` is how far `text` could be followed. Returns false. */
bool miss_explain(struct snapshot *snapshot, const char *text, const struct walk *walk,
                  const struct holder_list *holders, struct error *error);
/* True if the object has references of this form whose labels only --values would have stored. */
bool miss_withholds(struct snapshot *snapshot, uint32_t object, enum label_form form);

#endif
