#include "dumper/schedule/peak.h"

/* A copy is then of 87% of the peak. The rest of the 15% is for what grows between two readings. */
#define STEP 1.15
/* Python takes this much to start, and is of no interest meanwhile. */
#define LEAST_STEP (4 * MIB)
/* A process that has stopped growing gets a copy for a smaller gain. Not for any: its objects may
 * be gone, while the allocator keeps their memory and a few pages are added. */
#define SMALL_STEP 1.05
/* A step may come while a buffer is being filled, as in `rows = bytearray(n)`, and before any
 * variable has it. So where growth goes on after a step and then ends, that crest is copied too. */
#define SETTLING_SECONDS 25e-3
#define CREST_SECONDS 0.5
/* In bytes a second. A ramp this steep gets its crest whatever the pauses add up to, and a second
 * try in case the process was only waiting for a processor. */
#define STEEP ((double)(100 * MIB))
/* A process that doesn't grow gets its copy at this age. A child that is forked to exec is gone. */
#define FIRST_COPY_SECONDS 0.25

static const struct allowance pauses_at_first = {.share = 0.05, .burst = 1};

void peak_init(struct peak *peak, struct reading first)
{
    *peak = (struct peak){first, false, first.anonymous, first.time, .pauses = pauses_at_first};
}

static uint64_t next_step(const struct peak *peak)
{
    return MAX((uint64_t)((double)peak->covered.rss * STEP), peak->covered.rss + LEAST_STEP);
}

bool peak_is_due(struct peak *peak, struct reading now)
{
    const struct reading *covered = &peak->covered;
    if (now.anonymous > peak->top) {
        peak->top = now.anonymous;
        peak->risen_at = now.time;
    }
    bool has_gained = now.rss > covered->rss && now.anonymous > covered->anonymous;
    if (!has_gained && now.time - peak->risen_at > CREST_SECONDS)
        peak->crests = 0;
    if (now.rss >= next_step(peak))
        return true;
    if (!peak->has_copy)
        return now.time - covered->time >= FIRST_COPY_SECONDS;
    if (now.time - peak->risen_at < SETTLING_SECONDS)
        return false;
    bool is_affordable = now.time >= allowance_next(&peak->pauses);
    return (peak->crests > 0 && has_gained && (peak->is_steep || is_affordable)) ||
           (is_affordable && (double)now.rss >= (double)covered->rss * SMALL_STEP);
}

bool peak_note_copy(struct peak *peak, struct reading copy, double paused)
{
    allowance_spend(&peak->pauses, copy.time, paused);
    if (peak->has_copy && copy.rss <= peak->covered.rss)
        return false;
    bool was_rising = copy.time - paused - peak->risen_at < SETTLING_SECONDS;
    if (copy.rss >= next_step(peak) || was_rising) {
        double seconds = copy.time - paused - peak->covered.time;
        peak->is_steep = (double)copy.rss - (double)peak->covered.rss >= STEEP * seconds;
        peak->crests = peak->is_steep ? 2 : 1;
    } else if (peak->crests > 0) {
        peak->crests--;
    }
    peak->covered = copy;
    peak->has_copy = true;
    peak->top = copy.anonymous;
    peak->risen_at = copy.time;
    return true;
}

bool peak_was_missed(uint64_t copied, uint64_t highest)
{
    return (double)copied < (double)highest * 0.85 && copied + 2 * LEAST_STEP < highest;
}

uint64_t peak_distance(const struct peak *peak, struct reading now)
{
    return peak->crests > 0 ? 0 : next_step(peak) - MIN(next_step(peak), now.rss);
}
