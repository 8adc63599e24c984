#include "dumper/watch/watchpoints.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/watch/watchdog.h"

/* What the target can lose to one slot while we are stopped; in an emulator, the time of so many
 * hits. */
#define MOST_GRANTED 20e-3
#define MOST_GRANTED_HITS 1000
#define TRIAL_ROUNDS 5
#define TRIAL_WRITES 32
#define TRIAL_SECONDS 1.0

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)(MAX(seconds, 0) * 1e9);
}

static double grant_for(const struct watchpoints *watchpoints, const struct watch_aim *aim)
{
    return MIN(allowance_left(aim->purse, clock_now()),
               MAX(MOST_GRANTED, MOST_GRANTED_HITS * watchpoints->trap_cost));
}

static void charge(struct watchpoints *watchpoints, unsigned slot)
{
    struct watchpoint *point = &watchpoints->slots[slot];
    const uint64_t spent = watchpoints->program.board->slots[slot].spent;
    if (spent == point->charged)
        return;
    const double seconds = (double)(spent - point->charged) * 1e-9;
    allowance_spend(point->aim.purse, clock_now(), seconds);
    watchpoints->cost += seconds;
    point->charged = spent;
}

void watchpoints_extend(struct watchpoints *watchpoints, unsigned slot)
{
    volatile struct slot *shared = &watchpoints->program.board->slots[slot];
    const struct watch_aim *aim = &watchpoints->slots[slot].aim;
    const uint64_t spent = shared->spent;
    shared->alarm = aim->alarm > 0 ? spent + nanoseconds(aim->alarm) : 0;
    shared->limit = spent + nanoseconds(aim->limit > 0 ? aim->limit : grant_for(watchpoints, aim));
}

void watchpoints_aim(struct watchpoints *watchpoints, unsigned slot, struct watch_aim aim)
{
    volatile struct slot *shared = &watchpoints->program.board->slots[slot];
    watchpoints_stop(watchpoints, slot);
    struct watchpoint *point = &watchpoints->slots[slot];
    *point = (struct watchpoint){aim, true, false, shared->missed, shared->cuts, point->charged};
    shared->role = aim.role;
    shared->references = aim.references;
    shared->turn = ++watchpoints->turns;
    watchpoints_extend(watchpoints, slot);
    __atomic_store_n(&shared->address, aim.address, __ATOMIC_RELEASE);
    point->is_refused =
        !events_enable(&watchpoints->events, slot, aim.trap, aim.address, aim.bytes);
}

/* The program stops recording at once, in all threads. The traps go on a little longer. */
void watchpoints_stop(struct watchpoints *watchpoints, unsigned slot)
{
    volatile struct slot *shared = &watchpoints->program.board->slots[slot];
    if (!watchpoints->slots[slot].is_on)
        return;
    shared->limit = 0;
    events_disable(&watchpoints->events, slot);
    shared->address = 0;
    watchpoints->slots[slot].is_on = false;
    charge(watchpoints, slot);
}

static void hand_over(void *context, const struct hit *hit)
{
    const struct watchpoints *watchpoints = context;
    const struct watch_aim *aim = &watchpoints->slots[hit->slot].aim;
    if (hit->turn == watchpoints->program.board->slots[hit->slot].turn && aim->take != NULL)
        aim->take(aim->context, hit);
}

void watchpoints_serve(struct watchpoints *watchpoints)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        charge(watchpoints, slot);
        if (watchpoints->slots[slot].aim.limit == 0 && watchpoints_is_whole(watchpoints, slot))
            watchpoints_extend(watchpoints, slot);
    }
    hit_program_drain(&watchpoints->program, hand_over, watchpoints);
}

bool watchpoints_is_whole(const struct watchpoints *watchpoints, unsigned slot)
{
    const struct watchpoint *point = &watchpoints->slots[slot];
    const volatile struct slot *shared = &watchpoints->program.board->slots[slot];
    return point->is_on && !point->is_refused && shared->spent < shared->limit &&
           shared->missed == point->missed && shared->cuts == point->cuts;
}

bool watchpoints_was_whole(const struct watchpoints *watchpoints, const struct hit *hit)
{
    return hit->missed == watchpoints->slots[hit->slot].missed;
}

bool watchpoints_has_rung(const struct watchpoints *watchpoints, unsigned slot)
{
    const volatile struct slot *shared = &watchpoints->program.board->slots[slot];
    return shared->spent >= shared->alarm;
}

bool watchpoints_cover(const struct watchpoints *watchpoints, uint64_t address)
{
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (watchpoints->slots[slot].is_on && watchpoints->slots[slot].aim.address == address)
            return true;
    return false;
}

static bool attach(struct watchpoints *watchpoints, pid_t pid, struct error *error)
{
    if (!events_open(&watchpoints->events, pid, &watchpoints->program, error))
        return false;
    watchpoints->watchdog = watchdog_start(&watchpoints->events, &watchpoints->program);
    return watchpoints->watchdog > 0 || error_system(error, errno, "cannot start the watchdog");
}

/* The events go first: a watchdog that is being killed guards nothing. */
static void detach(struct watchpoints *watchpoints)
{
    for (unsigned slot = 0; slot < SLOTS; slot++)
        watchpoints_stop(watchpoints, slot);
    watchdog_end(watchpoints->watchdog);
    watchpoints->watchdog = 0;
    events_close(&watchpoints->events);
}

/* Some hypervisors accept a watchpoint and never trap. Some arm64 kernels trap for ever on one
 * instruction. Where they work, this measures a trap. */
static bool try_on_ourselves(struct watchpoints *watchpoints, struct error *error)
{
    volatile struct slot *shared = &watchpoints->program.board->slots[0];
    struct allowance purse = {.share = 1};
    _Alignas(uint64_t) volatile uint32_t counts[2] = {1};
    watchpoints_aim(watchpoints, 0,
                    (struct watch_aim){ROLE_TRIAL, TRAP_WRITE, (uintptr_t)counts, sizeof *counts,
                                       &purse, .limit = TRIAL_SECONDS});
    double least = INFINITY;
    for (int round = 0; round < TRIAL_ROUNDS; round++) {
        const double start = clock_now() - (double)shared->spent * 1e-9;
        for (int i = 0; i < TRIAL_WRITES; i++)
            counts[0] = 1;
        const double seconds = clock_now() - (double)shared->spent * 1e-9 - start;
        least = MIN(least, seconds);
    }
    detach(watchpoints);
    watchpoints->slots[0].aim = (struct watch_aim){0};
    watchpoints->cost = 0;
    watchpoints->trap_cost = least / TRIAL_WRITES;
    watchpoints->program.board->trap_cost = nanoseconds(watchpoints->trap_cost);
    if (shared->hits == TRIAL_ROUNDS * TRIAL_WRITES)
        return true;
    (void)watch_impossible(error,
                           "this machine's debug registers don't work: %s traps for %d writes",
                           format_count((int64_t)shared->hits).text, TRIAL_ROUNDS * TRIAL_WRITES);
    return error_remedy(error,
                        "A hypervisor may withhold them. On aarch64, use Linux 6.6 or later.");
}

bool watchpoints_open(struct watchpoints *watchpoints, pid_t pid, struct error *error)
{
    *watchpoints = (struct watchpoints){0};
    return hit_program_open(&watchpoints->program, error) && attach(watchpoints, getpid(), error) &&
           try_on_ourselves(watchpoints, error) && attach(watchpoints, pid, error);
}

void watchpoints_close(struct watchpoints *watchpoints)
{
    if (watchpoints->program.board != NULL)
        detach(watchpoints);
    hit_program_close(&watchpoints->program);
}
