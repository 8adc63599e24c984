#include "analyzer/memory/traces.h"

#define SELECT_FRAMES "SELECT file, line FROM trace_frame WHERE trace = ?1 ORDER BY depth"

int64_t trace_of_object(struct snapshot *snapshot, uint32_t object)
{
    AUTO_QUERY query = query_with(snapshot, "SELECT trace FROM object_trace WHERE id = ?1", object);
    return query_next(&query) ? query_integer(&query, 0) : -1;
}

void trace_append(struct text *text, struct snapshot *snapshot, int64_t trace, size_t most)
{
    AUTO_QUERY query = query_with(snapshot, SELECT_FRAMES, trace);
    for (size_t i = 0; i < most && query_next(&query); i++) {
        const char *file = query_text(&query, 0);
        text_printf(text, "%s%s:%lld", i > 0 ? " < " : "", string_after_last(file, '/'),
                    (long long)query_integer(&query, 1));
    }
}

json_t *trace_nested(struct snapshot *snapshot, int64_t trace)
{
    if (trace < 0)
        return json_null();
    json_t *frames = json_array();
    AUTO_QUERY query = query_with(snapshot, SELECT_FRAMES, trace);
    while (query_next(&query))
        json_array_append_new(frames,
                              json_pack("{so sI}", "file", nested_text(query_text(&query, 0)),
                                        "line", (json_int_t)query_integer(&query, 1)));
    return frames;
}
