/* Objects that a later snapshot of a process has and an earlier one hasn't. One that took over the
 * address of another of its type passes for the old one. */
#ifndef ANALYZER_ANALYSIS_OBJECTS_NEWCOMERS_H
#define ANALYZER_ANALYSIS_OBJECTS_NEWCOMERS_H

#include "schema/read/holders.h"

/* The id that an object of `last` has in `first`, or NONE if it is new. */
uint32_t newcomer_earlier(struct snapshot *first, struct snapshot *last, uint32_t object);
/* A new object of one of the holders of `last`, or NONE. It tries only so many as to be quick in
 * any heap. */
uint32_t newcomer_find(struct snapshot *first, struct snapshot *last, uint32_t holder);

#endif
