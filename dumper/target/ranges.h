/* Sets of addresses, as arrays of ranges. */
#ifndef DUMPER_TARGET_RANGES_H
#define DUMPER_TARGET_RANGES_H

#include "common/vec.h"

struct range {
    uint64_t start;
    uint64_t end;
};

typedef VEC(struct range) vec_range;

/* Appends a range, joining it to the last where they touch. */
void ranges_append(vec_range *ranges, uint64_t start, uint64_t end);
/* Sorts ranges, and joins those that touch or overlap. */
void ranges_normalize(vec_range *ranges);
/* The sum of their lengths. */
uint64_t ranges_length(const vec_range *ranges);
/* Returns the one of the sorted ranges that has the address, or NULL. */
const struct range *ranges_find(const vec_range *ranges, uint64_t address);
/* The same among any sorted items that begin with a start and an end, as a range does. */
const void *range_search(const void *items, size_t count, size_t item_size, uint64_t address);
/* The index of the first of the sorted ranges that ends after the address, or their count. */
size_t ranges_first_from(const vec_range *ranges, uint64_t address);
/* True if any of the sorted ranges has an address of this one. */
bool ranges_overlap(const vec_range *ranges, struct range range);
/* How many addresses of this one the sorted ranges have. */
uint64_t ranges_length_within(const vec_range *ranges, struct range range);
/* Takes one set of sorted ranges out of another. */
void ranges_subtract(vec_range *ranges, const vec_range *taken);
/* Keeps only what is also in another set of sorted ranges. */
void ranges_intersect(vec_range *ranges, const vec_range *other);
/* Joins sorted ranges over their narrowest gaps, until at most `most` are left, which is not 0. */
void ranges_coarsen(vec_range *ranges, size_t most);

#endif
