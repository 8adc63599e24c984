/* The paths to all the instances of a type, merged by pattern. */
#ifndef ANALYZER_HEAP_TYPE_PATHS_H
#define ANALYZER_HEAP_TYPE_PATHS_H

#include "analyzer/heap/path.h"
#include "analyzer/heap/tally.h"
#include "analyzer/heap/types.h"

/* Adds a row for each pattern, the commonest first. Keys are ids of `patterns`, doubled, plus one
 * for a pattern with a guess. */
void type_paths_tally(struct pathfinder *finder, const struct type_choice *choice,
                      struct intern_table *patterns, struct tally *tally);

#endif
