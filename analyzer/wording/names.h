/* Where a text names holders, so that a front end can lead to them without reading the text. */
#ifndef ANALYZER_WORDING_NAMES_H
#define ANALYZER_WORDING_NAMES_H

#include "common/text.h"

struct name_span {
    size_t start;
    size_t end;
    uint32_t holder; /* NONE if only its pattern is known, which is then the name */
};

typedef VEC(struct name_span) vec_name_spans;

/* Appends the name to the text, and its span to `spans` unless that is NULL. */
void append_holder_name(struct text *text, vec_name_spans *spans, const char *name,
                        uint32_t holder);

#endif
