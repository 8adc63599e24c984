/* Where objects were allocated, if the target ran with tracemalloc. */
#ifndef ANALYZER_MEMORY_TRACES_H
#define ANALYZER_MEMORY_TRACES_H

#include "analyzer/report.h"
#include "schema/reader.h"

/* The stack that allocated an object, or -1. The object may be NONE. */
int64_t trace_of_object(struct snapshot *snapshot, uint32_t object);

/* Appends up to `most` frames as "app.py:12 < main.py:3", the allocating line first. */
void trace_append(struct text *text, struct snapshot *snapshot, int64_t trace, size_t most);
/* The frames as objects with "file" and "line"; null for trace -1. */
json_t *trace_nested(struct snapshot *snapshot, int64_t trace);

#endif
