#include "dumper/watch/prospects.h"

#include <math.h>

/* Any use of an object raises its count by one or two, for a moment. */
#define RISES_OF_REFERENCES 4

struct prospect prospect_make(uint64_t object, uint64_t type, struct header_count counter,
                              int64_t value)
{
    return (struct prospect){
        object, type, counter, .first = value, .now = value, .highest = value, .watched = NONE};
}

void prospect_note(struct prospect *prospect, int64_t value)
{
    prospect->rises += value > prospect->highest;
    prospect->falls += value < prospect->now;
    prospect->highest = MAX(prospect->highest, value);
    prospect->now = value;
}

static int compare_lengths(const void *a, const void *b)
{
    return COMPARE(((const struct prospect *)b)->now, ((const struct prospect *)a)->now);
}

void prospects_keep_longest(vec_prospect *prospects)
{
    if (prospects->count <= MOST_PROSPECTS)
        return;
    vec_sort(prospects, compare_lengths);
    prospects->count = MOST_PROSPECTS;
}

static bool is_growing(const struct prospect *prospect)
{
    return !prospect->is_gone && prospect->now > prospect->first &&
           (prospect->counter.measure != WATCHED_REFERENCES ||
            prospect->rises >= RISES_OF_REFERENCES);
}

void prospects_merge(struct prospects *prospects, const vec_prospect *found)
{
    AUTO_VEC vec_prospect merged = {0};
    AUTO_MAP place_of = {0};
    vec_each (prospect, found) {
        *map_entry(&place_of, prospect->object) = (uint32_t)merged.count;
        vec_push(&merged, *prospect);
    }
    vec_each (old, &prospects->list) {
        const uint32_t place = map_get(&place_of, old->object);
        if (place != NONE && (!old->is_gone || old->is_watched))
            merged.items[place] = *old;
        else if (old->is_watched ||
                 (!old->is_gone &&
                  (old->watched != NONE || (is_growing(old) && merged.count < 2 * MOST_PROSPECTS))))
            vec_push(&merged, *old);
    }
    SWAP(prospects->list, merged);
}

struct prospect *prospects_find(const struct prospects *prospects, uint64_t object, uint8_t offset)
{
    vec_each (prospect, &prospects->list)
        if (prospect->object == object && prospect->counter.offset == offset)
            return prospect;
    return NULL;
}

static double merit_of(const struct prospect *prospect)
{
    const double turns = 1 + (double)prospect->turns;
    if (prospect->is_given && !prospect->is_gone)
        return INFINITY;
    if (!is_growing(prospect))
        return 0;
    const double rises = prospect->rises;
    return rises * rises / (rises + prospect->falls) *
           log2(1 + (double)prospect->now - (double)prospect->first) / (turns * turns);
}

struct prospect *prospects_choose(const struct prospects *prospects, uint64_t enough)
{
    struct prospect *best = NULL;
    double best_merit = 0;
    vec_each (prospect, &prospects->list) {
        if (prospect->is_watched || (prospect->writes >= enough && !prospect->is_given))
            continue;
        const double merit = merit_of(prospect);
        if (merit > best_merit) {
            best = prospect;
            best_merit = merit;
        }
    }
    return best;
}

void prospects_free(struct prospects *prospects)
{
    vec_free(&prospects->list);
}
