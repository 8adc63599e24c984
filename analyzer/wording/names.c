#include "analyzer/wording/names.h"

void append_holder_name(struct text *text, vec_name_spans *spans, const char *name, uint32_t holder)
{
    size_t start = text_length(text);
    text_append(text, name);
    if (spans != NULL)
        vec_push(spans, (struct name_span){start, text_length(text), holder});
}
