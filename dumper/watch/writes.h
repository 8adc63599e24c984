/* Who changes a container: the prospects take turns at two of the watchpoints, and each write's
 * change of length is put down to its stack. Within a turn that is exact. */
#ifndef DUMPER_WATCH_WRITES_H
#define DUMPER_WATCH_WRITES_H

#include "dumper/watch/lookout.h"
#include "dumper/watch/stacks.h"

/* The last slot is always for writes. The one before is lent out while no prospect needs it. */
#define WRITE_SLOTS 2
#define FIRST_WRITE_SLOT (SLOTS - WRITE_SLOTS)

struct write_turn {
    uint64_t object; /* 0 between turns */
    struct header_count counter;
    uint32_t watched;
    double start;
    double end;     /* of recording, as far as we know */
    uint64_t count; /* of its writes */
    /* Hits before this came while the threads' watchpoints were being set, one by one. */
    double complete_from;
    int64_t value;
    double valued_at;
    uint32_t pending; /* where traps come before the write: the latest hit's stack, or NONE */
    bool is_gone;
};

struct writes {
    struct lookout *lookout;
    struct stack_reader *stacks;
    struct allowance purse;
    struct write_turn turns[WRITE_SLOTS];
    struct map sum_of; /* by object and stack, in the observations */
    double next_choice;
};

/* It borrows both, and must stay where it is. */
void writes_init(struct writes *writes, struct lookout *lookout, struct stack_reader *stacks);
/* Ends the turns that are over, and starts others. */
void writes_advance(struct writes *writes);
/* True if it has that slot now. */
bool writes_has_slot(const struct writes *writes, unsigned slot);
/* Ends all turns, and completes the observations. */
void writes_finish(struct writes *writes);
void writes_free(struct writes *writes);

#endif
