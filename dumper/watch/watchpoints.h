/* The hardware watchpoints on a process: four slots, each aimed at one word at a time.
 *
 * Every hit costs the target some microseconds, which are charged to the slot's purse. A slot is
 * granted only a little at once. When that is spent before we renew it, the slot is no longer
 * *whole*: hits have been missed, and it stays off until it is aimed again. */
#ifndef DUMPER_WATCH_WATCHPOINTS_H
#define DUMPER_WATCH_WATCHPOINTS_H

#include "common/allowance.h"
#include "dumper/watch/events.h"

struct watch_aim {
    enum role role;
    enum trap trap;
    uint64_t address;
    unsigned bytes;
    struct allowance *purse;
    /* In seconds of the target's time. With a `limit`, it gets just that, whatever the purse has,
     * and we are woken at `alarm`. Without, it is renewed from the purse. */
    double alarm;
    double limit;
    hit_taker *take;
    void *context;
    uint64_t references; /* as struct slot has it */
};

struct watchpoint {
    struct watch_aim aim; /* the latest */
    bool is_on;
    bool is_refused; /* by the kernel, for its address */
    uint32_t missed; /* the board's, when it was aimed */
    uint32_t cuts;
    uint64_t charged;
};

struct watchpoints {
    struct hit_program program;
    struct events events;
    pid_t watchdog;
    struct watchpoint slots[SLOTS];
    uint32_t turns;
    double trap_cost; /* the seconds that a hit takes on this machine, besides the program's */
    double cost;      /* all that has been charged */
};

/* It tries them on ourselves first, and fails with the cause and remedy unless they work. The
 * struct must stay where it is, and the caller closes it either way. */
bool watchpoints_open(struct watchpoints *watchpoints, pid_t pid, struct error *error);
void watchpoints_aim(struct watchpoints *watchpoints, unsigned slot, struct watch_aim aim);
/* Gives it its alarm and its limit, or its grant, again, from what it has spent by now. */
void watchpoints_extend(struct watchpoints *watchpoints, unsigned slot);
/* Records that are on their way are still handed over, until it is aimed again. */
void watchpoints_stop(struct watchpoints *watchpoints, unsigned slot);
/* Hands over the records that are there, charges the purses and renews the grants. */
void watchpoints_serve(struct watchpoints *watchpoints);
/* True if it is on, and has missed no hit since it was aimed. */
bool watchpoints_is_whole(const struct watchpoints *watchpoints, unsigned slot);
/* The same as of a record. */
bool watchpoints_was_whole(const struct watchpoints *watchpoints, const struct hit *hit);
bool watchpoints_has_rung(const struct watchpoints *watchpoints, unsigned slot);
/* True if a slot is on that address. Two can't be. */
bool watchpoints_cover(const struct watchpoints *watchpoints, uint64_t address);
void watchpoints_close(struct watchpoints *watchpoints);

static inline double hit_time(const struct hit *hit)
{
    return (double)hit->time * 1e-9;
}

#endif
