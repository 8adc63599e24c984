/* --at-peak: when a process's RSS calls for another copy. It is only arithmetic on readings.
 *
 * A peak can end at any moment, so each step of 15% is copied, whatever the pauses add up to. Other
 * copies only improve on those, and are made while the pauses are a small share of the time. */
#ifndef DUMPER_SCHEDULE_PEAK_H
#define DUMPER_SCHEDULE_PEAK_H

#include "common/allowance.h"
#include "dumper/process/statm.h"

struct peak {
    struct reading covered; /* the highest copy, as it ended; or else the first reading */
    bool has_copy;
    uint64_t top;    /* the most anonymous memory since then, */
    double risen_at; /* and when it was reached */
    unsigned crests; /* how many copies may still follow the last step */
    bool is_steep;
    struct allowance pauses;
};

void peak_init(struct peak *peak, struct reading first);
/* Takes in the next reading, and returns true if a copy is due. */
bool peak_is_due(struct peak *peak, struct reading now);
/* Notes a copy that was made on any trigger. Returns true if it is the highest so far. */
bool peak_note_copy(struct peak *peak, struct reading copy, double paused);
/* True if a copy with this RSS is not within 15% of the highest, nor within a few megabytes. */
bool peak_was_missed(uint64_t copied, uint64_t highest);
/* How far RSS can grow before a copy is due, or 0 if one may be due without that. */
uint64_t peak_distance(const struct peak *peak, struct reading now);

#endif
