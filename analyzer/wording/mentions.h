/* The lines of code that name a finding. */
#ifndef ANALYZER_WORDING_MENTIONS_H
#define ANALYZER_WORDING_MENTIONS_H

#include "analyzer/analysis/holders/outline.h"
#include "analyzer/render/answer.h"
#include "schema/read/mentions.h"

/* Appends what the line does: "adds", or "calls put, guessed". */
void mention_append_use(struct text *text, const struct mention_row *row);
/* "code to look at: app.py:22 in serve (adds)", with the best one or two; or nothing. */
void finding_append_mentions(struct text *text, const struct outline *outline);
/* A list of them all. */
json_t *nested_mentions(const struct outline *outline);

#endif
