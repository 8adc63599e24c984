/* What is said of the stacks that allocate and write. */
#ifndef ANALYZER_WORDING_TRACES_H
#define ANALYZER_WORDING_TRACES_H

#include "analyzer/render/answer.h"
#include "schema/read/threads.h"
#include "schema/read/traces.h"

/* Appends "allocated at app.py:12 < main.py:3", with up to `most` frames; nothing for NO_TRACE. */
void append_allocation(struct text *text, struct snapshot *snapshot, int64_t trace, size_t most);
/* Appends "app.py:12 in add < main.py:3", with up to `most` frames. */
void append_stack(struct text *text, const vec_detail_rows *frames, size_t most);
/* The frames as objects with "file" and "line"; null for NO_TRACE. */
json_t *nested_trace(struct snapshot *snapshot, int64_t trace);
/* A thread's frames, and a writer's, in the same form, with "function". */
json_t *nested_frames(const vec_frame_rows *frames);
json_t *nested_places(const vec_detail_rows *frames);
/* Says where the sites come from: tracemalloc, a watch's samples, or neither. */
void say_before_sites(struct answer *answer, struct snapshot *snapshot);
/* Says that, and lists live memory by the line that allocated it, or by the whole stack. */
void list_sites(struct answer *answer, struct snapshot *snapshot, bool by_stack, size_t limit);

#endif
