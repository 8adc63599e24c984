#include "dumper/watch/writes.h"

#include "common/format.h"

/* So many writes show each line that makes a hundredth of them. */
#define ENOUGH_WRITES 400
/* While others wait, a turn that has had a write ends after the first, and any after the second. */
#define SHORT_TURN 0.5
#define LONG_TURN 3.0
/* Of the target's time: about 1,400 writes a second, and up to 14,000 at once. */
#define WRITES_SHARE 0.01
#define WRITES_SAVED 0.1
#define TRAPS_SAVED 2000
#define TRAPS_SAVED_FOR_GIVEN 8000
#define CHOICE_GAP 0.02

void writes_init(struct writes *writes, struct lookout *lookout, struct stack_reader *stacks)
{
    const bool is_given = lookout->prospects.list.count > 0;
    *writes = (struct writes){
        lookout, stacks,
        .purse = watcher_make_purse(lookout->watcher, WRITES_SHARE, WRITES_SAVED,
                                    is_given ? TRAPS_SAVED_FOR_GIVEN : TRAPS_SAVED)};
}

static void put_down(struct writes *writes, struct write_turn *turn, uint32_t stack, int64_t value)
{
    struct observations *observations = writes->stacks->observations;
    const int64_t change = (int64_t)((uint64_t)value - (uint64_t)turn->value);
    turn->value = value;
    if (change == 0 || stack == NONE)
        return;
    uint32_t *index = map_entry(&writes->sum_of, (uint64_t)turn->watched << 32 | stack);
    if (*index == NONE) {
        *index = (uint32_t)observations->writes.count;
        vec_push(&observations->writes, (struct write_sum){turn->watched, .stack = stack});
    }
    struct write_sum *sum = &observations->writes.items[*index];
    sum->writes++;
    sum->net = (int64_t)((uint64_t)sum->net + (uint64_t)change);
    turn->count++;
}

/* A container is freed with no write to its length, and the next that is made often has its
 * address. Then the length drops at once, while only its maker has it. Whoever empties a container
 * has it from somewhere else too. In a free-threaded build the word takes in other threads' count.
 */
static bool is_made_anew(const struct write_turn *turn, const struct write_hit *write,
                         int64_t value)
{
    return turn->counter.measure == WATCHED_LENGTH && write->references <= 1 &&
           value < turn->value / 2 && turn->value - value > 1;
}

/* A hit that came while the first value was being read may be before or after that reading, so it
 * only replaces it. */
static void take_write(void *context, const struct hit *hit)
{
    struct writes *writes = context;
    struct write_turn *turn = &writes->turns[hit->slot - FIRST_WRITE_SLOT];
    if (turn->object == 0 || turn->is_gone || hit_time(hit) < turn->complete_from ||
        !watchpoints_was_whole(&writes->lookout->watcher->watchpoints, hit))
        return;
    const int64_t value = header_count_value(turn->counter, hit->value);
    const struct write_hit *write = (const struct write_hit *)hit;
    turn->is_gone = is_made_anew(turn, write, value);
    if (turn->is_gone)
        return;
    uint32_t stack = stack_read(writes->stacks, write->frames, hit->count);
    if (ARCH_TRAPS_BEFORE_WRITE)
        SWAP(stack, turn->pending);
    put_down(writes, turn, hit_time(hit) > turn->valued_at ? stack : NONE, value);
    turn->end = hit_time(hit);
}

static void start_turn(struct writes *writes, unsigned index, struct prospect *prospect)
{
    struct observations *observations = writes->stacks->observations;
    struct watchpoints *watchpoints = &writes->lookout->watcher->watchpoints;
    const uint64_t address = prospect->object + prospect->counter.offset;
    if (watchpoints_cover(watchpoints, address))
        return;
    if (prospect->watched == NONE) {
        prospect->watched = (uint32_t)observations->watched.count;
        vec_push(&observations->watched,
                 (struct watched_object){prospect->object, prospect->type,
                                         .measure = prospect->counter.measure});
    }
    prospect->is_watched = true;
    watchpoints_aim(
        watchpoints, FIRST_WRITE_SLOT + index,
        (struct watch_aim){ROLE_WRITE, TRAP_WRITE, address, prospect->counter.bytes, &writes->purse,
                           .take = take_write, .context = writes,
                           .references = prospect->object +
                                         layout_count_offset(writes->stacks->python->layout)});
    const double now = clock_now();
    lookout_poll(writes->lookout, prospect);
    writes->turns[index] = (struct write_turn){
        prospect->object, prospect->counter, prospect->watched, now, now, 0, now,
        prospect->now,    clock_now(),       .pending = NONE};
}

static void end_turn(struct writes *writes, unsigned index)
{
    struct observations *observations = writes->stacks->observations;
    struct watchpoints *watchpoints = &writes->lookout->watcher->watchpoints;
    struct write_turn *turn = &writes->turns[index];
    struct prospect *prospect =
        prospects_find(&writes->lookout->prospects, turn->object, turn->counter.offset);
    const unsigned slot = FIRST_WRITE_SLOT + index;
    const bool is_there = lookout_poll(writes->lookout, prospect);
    const double polled = clock_now();
    const bool was_whole = watchpoints_is_whole(watchpoints, slot);
    watchpoints_stop(watchpoints, slot);
    watchpoints_serve(watchpoints);
    if (was_whole && is_there && turn->end < polled)
        put_down(writes, turn, turn->pending, prospect->now);
    observations->was_limited |= !was_whole && is_there;
    observations->watched.items[turn->watched].seconds +=
        (was_whole ? polled : turn->end) - turn->start;
    prospect->is_gone |= turn->is_gone;
    prospect->is_watched = false;
    prospect->turns++;
    prospect->writes += turn->count;
    turn->object = 0;
}

static bool has_had_enough(const struct write_turn *turn)
{
    const double seconds = clock_now() - turn->start;
    return turn->count >= ENOUGH_WRITES || seconds >= (turn->count > 0 ? SHORT_TURN : LONG_TURN);
}

/* The slot that can be lent takes only prospects of which too little is known. */
static void advance_turn(struct writes *writes, unsigned index)
{
    const struct prospects *prospects = &writes->lookout->prospects;
    const struct write_turn *turn = &writes->turns[index];
    const bool can_be_lent = index + 1 < WRITE_SLOTS;
    struct prospect *next = prospects_choose(prospects, can_be_lent ? ENOUGH_WRITES : UINT64_MAX);
    if (turn->object != 0) {
        const struct prospect *own = prospects_find(prospects, turn->object, turn->counter.offset);
        const bool is_known = own->writes + turn->count >= ENOUGH_WRITES;
        const bool gives_way =
            !own->is_given && (next != NULL ? has_had_enough(turn) : can_be_lent && is_known);
        if (!gives_way && !own->is_gone && !turn->is_gone &&
            watchpoints_is_whole(&writes->lookout->watcher->watchpoints, FIRST_WRITE_SLOT + index))
            return;
        end_turn(writes, index);
    }
    if (next != NULL && allowance_is_worth_starting(&writes->purse, clock_now()))
        start_turn(writes, index, next);
}

void writes_advance(struct writes *writes)
{
    if (clock_now() < writes->next_choice)
        return;
    writes->next_choice = clock_now() + CHOICE_GAP;
    for (unsigned index = WRITE_SLOTS; index-- > 0;)
        advance_turn(writes, index);
}

bool writes_has_slot(const struct writes *writes, unsigned slot)
{
    return slot + 1 == SLOTS ||
           (slot >= FIRST_WRITE_SLOT && writes->turns[slot - FIRST_WRITE_SLOT].object != 0);
}

/* Another object can come to be at the address of one that has gone. */
void writes_finish(struct writes *writes)
{
    struct observations *observations = writes->stacks->observations;
    for (unsigned index = 0; index < WRITE_SLOTS; index++)
        if (writes->turns[index].object != 0)
            end_turn(writes, index);
    vec_each (watched, &observations->watched)
        watched->object = 0;
    vec_each (prospect, &writes->lookout->prospects.list) {
        if (prospect->watched == NONE || !lookout_poll(writes->lookout, prospect))
            continue;
        struct watched_object *watched = &observations->watched.items[prospect->watched];
        watched->object = prospect->object;
        watched->change = (int64_t)((uint64_t)prospect->now - (uint64_t)prospect->first);
    }
}

void writes_free(struct writes *writes)
{
    map_free(&writes->sum_of);
}
