/* Sampling allocations. Left on, the watchpoint for births would make the target a hundred times
 * slower, so it is on for a *burst* of some hundred hits, and off until those are paid for. In a
 * quiet process it stays on. survival.h tells what becomes of the samples. */
#ifndef DUMPER_WATCH_BURSTS_H
#define DUMPER_WATCH_BURSTS_H

#include "dumper/watch/births.h"
#include "dumper/watch/survival.h"
#include "dumper/watch/writes.h"

struct bursts {
    struct births births;
    struct stack_reader *stacks;
    const struct writes *writes; /* which may have the slots that trials would use */
    struct allowance purse;
    struct allowance trials_purse;
    struct allowance looks; /* of our own time */
    struct survival survival;
    bool is_on;
    double start;
    double next_start;
    double settled_at;
    uint64_t count;               /* of bursts */
    VEC(struct raw_frame) frames; /* of the samples that have not been settled */
    uint64_t on_trial[SLOTS];     /* the objects, or 0 */
    size_t next_looked_at;
    uint64_t unknown_hits;
};

/* It borrows the three, and must stay where it is. If births can't be sampled, it says why in the
 * observations, and does nothing from then on. */
void bursts_init(struct bursts *bursts, struct watcher *watcher, struct stack_reader *stacks,
                 const struct writes *writes);
void bursts_advance(struct bursts *bursts);
/* True while a burst may end at any moment, and so nothing slow should be begun. */
bool bursts_need_attention(const struct bursts *bursts);
/* Stops, and adds the samples that are believed to the observations. */
void bursts_finish(struct bursts *bursts);
void bursts_free(struct bursts *bursts);

#endif
