/* The few objects and references that a brief snapshot keeps: those that findings, threads, tasks
 * and waste are worded from. With them, those answers are the same as from the whole heap. */
#ifndef SCHEMA_EXCERPT_H
#define SCHEMA_EXCERPT_H

#include "schema/heap.h"

struct excerpt {
    bool *has_object;
    bool *has_edge;
};

struct excerpt excerpt_choose(const struct heap *heap);
void excerpt_free(struct excerpt *excerpt);

#endif
