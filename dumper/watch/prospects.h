/* Which containers are growing, by their lengths as they are read again and again, and whose turn
 * it is for a watchpoint. It is only arithmetic on readings. */
#ifndef DUMPER_WATCH_PROSPECTS_H
#define DUMPER_WATCH_PROSPECTS_H

#include "common/map.h"
#include "common/vec.h"
#include "schema/format.h"

/* A number in an object's header: a length, or a count of references. */
struct header_count {
    enum watched_measure measure;
    uint8_t offset;
    uint8_t bytes;
    uint8_t shift; /* the bits of flags below it */
};

/* Its value, given the word at its offset. */
static inline int64_t header_count_value(struct header_count counter, uint64_t word)
{
    return (counter.bytes < sizeof word ? (int32_t)word : (int64_t)word) >> counter.shift;
}

struct prospect {
    uint64_t object;
    uint64_t type;
    struct header_count counter;
    bool is_given; /* by the user: it is watched whether or not it grows */
    bool is_gone;
    bool is_watched; /* now */
    int64_t first;
    int64_t now;
    int64_t highest;
    uint32_t rises; /* readings that were higher than all before */
    uint32_t falls; /* those that were lower than the one before */
    uint32_t turns;
    uint64_t writes;  /* that have been recorded */
    uint32_t watched; /* its place in the observations, or NONE before its first turn */
};

typedef VEC(struct prospect) vec_prospect;

/* A zeroed one is empty and ready. */
struct prospects {
    vec_prospect list;
};

/* So many are read in some 40 ms. The longest are kept: an idle Python has about 8,000 in all. */
#define MOST_PROSPECTS 16384

struct prospect prospect_make(uint64_t object, uint64_t type, struct header_count counter,
                              int64_t value);
void prospect_note(struct prospect *prospect, int64_t value);
/* Keeps at most MOST_PROSPECTS, those with the highest values. */
void prospects_keep_longest(vec_prospect *prospects);

/* Takes what a new search has found, in place of those that have not grown. The others keep their
 * readings, but not their places in the list. */
void prospects_merge(struct prospects *prospects, const vec_prospect *found);
/* The one with this counter, or NULL. */
struct prospect *prospects_find(const struct prospects *prospects, uint64_t object, uint8_t offset);
/* The one that most deserves a turn, of those that have had fewer than `enough` writes recorded; or
 * NULL. Steady growth counts for more than fast growth: a list of results that is built and dropped
 * rises quickly, but seldom above its best. */
struct prospect *prospects_choose(const struct prospects *prospects, uint64_t enough);
void prospects_free(struct prospects *prospects);

#endif
