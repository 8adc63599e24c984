/* Boxes and arrows, written as a Graphviz file. A label is any text, with \n between its lines. */
#ifndef ANALYZER_EXPORT_DRAWING_H
#define ANALYZER_EXPORT_DRAWING_H

#include <stdio.h>

#include "common/intern.h"
#include "common/text.h"

enum box_style {
    BOX_START,
    BOX_PLAIN,
    BOX_TARGET,
};

struct drawing {
    FILE *out;
    struct intern_table boxes;
    struct intern_table arrows;
};

void drawing_start(struct drawing *drawing, const char *title);
/* Returns the number of the box with this key. Only the first call for a key draws it. */
uint32_t drawing_box(struct drawing *drawing, const char *key, const char *label,
                     enum box_style style);
bool drawing_has_box(const struct drawing *drawing, const char *key);
/* Draws nothing if the same arrow is there already. */
void drawing_arrow(struct drawing *drawing, uint32_t from, uint32_t to, const char *label,
                   bool guessed);
/* Also frees the drawing. */
void drawing_finish(struct drawing *drawing);

#endif
