/* The output formats. Each writes a whole answer; the caller checks the stream for errors. */
#ifndef ANALYZER_RENDER_RENDER_H
#define ANALYZER_RENDER_RENDER_H

#include <stdio.h>

#include "analyzer/render/answer.h"

/* Sentences and aligned tables, with bold headings on a terminal. */
void render_table(const struct answer *answer, FILE *out);
/* One object: every section that has a key, the extras and the warnings. */
void render_json(const struct answer *answer, FILE *out);
/* The section called "rows". */
void render_csv(const struct answer *answer, FILE *out);
/* One cell of that, from text that is escaped already. */
void render_csv_text(const char *string, FILE *out);
/* True if the user has set NO_COLOR. */
bool render_is_colour_refused(void);

#endif
