#include "dumper/watch/bursts.h"

#include "common/format.h"

#define BIRTH_SLOT 0
/* The target's time for a burst, as so many bare traps. While we set the trials it goes on, to at
 * most the second figure. */
#define ALARM_TRAPS 500
#define LIMIT_TRAPS 1500
/* A busy process's burst is over by then. */
#define ATTENTIVE_SECONDS 0.02
/* In a long burst, samples' stacks are read this often. */
#define SETTLING_GAP 0.1
#define FIRST_LOOK 0.02
#define MOST_TRIED 64
#define LOOKS_AT_ONCE 128
/* Of the target's time. */
#define BURSTS_SHARE 0.014
#define TRIALS_SHARE 0.002
#define SECONDS_SAVED 0.01

static const struct allowance looks_at_first = {.share = 0.05, .burst = 0.1};

static struct watchpoints *watchpoints_of(const struct bursts *bursts)
{
    return &bursts->births.watcher->watchpoints;
}

void bursts_init(struct bursts *bursts, struct watcher *watcher, struct stack_reader *stacks,
                 const struct writes *writes)
{
    *bursts = (struct bursts){births_find(watcher),
                              stacks,
                              writes,
                              watcher_make_purse(watcher, BURSTS_SHARE, SECONDS_SAVED, ALARM_TRAPS),
                              watcher_make_purse(watcher, TRIALS_SHARE, SECONDS_SAVED, ALARM_TRAPS),
                              .looks = looks_at_first};
    struct observations *observations = stacks->observations;
    if (!ARCH_READS_CODE)
        text_append(&observations->notes, "allocations are not sampled on " ARCH_NAME "\n");
    else if (bursts->births.word == 0)
        text_append(&observations->notes, "allocations are not sampled: this build of Python "
                                          "doesn't show where it makes objects\n");
    else if (python_u32(&watcher->python, bursts->births.word) != 0)
        text_append(&observations->notes, "allocations are not sampled: tracemalloc or another "
                                          "tracer is on in the process\n");
    else
        observations->is_sampled = true;
}

static void take_birth(void *context, const struct hit *hit)
{
    struct bursts *bursts = context;
    const struct birth_hit *birth = (const struct birth_hit *)hit;
    struct survival *survival = &bursts->survival;
    uint64_t object;
    const enum birth_event event = births_read(&bursts->births, birth, &object);
    bursts->unknown_hits += event == EVENT_UNKNOWN;
    if (event == EVENT_DEATH)
        survival_note_loss(survival, survival_find(survival, object), hit_time(hit));
    if (event != EVENT_BIRTH)
        return;
    bursts->stacks->observations->births++;
    const uint64_t site = stack_hash(bursts->stacks->python->layout, birth->frames, hit->count);
    struct newborn *sample =
        survival_note_birth(survival, object, site + hit->place, hit_time(hit));
    if (sample == NULL)
        return;
    sample->frames = (uint32_t)bursts->frames.count;
    sample->depth = hit->count;
    for (uint32_t i = 0; i < hit->count; i++)
        vec_push(&bursts->frames, birth->frames[i]);
}

static void take_death(void *context, const struct hit *hit)
{
    struct bursts *bursts = context;
    survival_note_death(&bursts->survival,
                        survival_find(&bursts->survival, bursts->on_trial[hit->slot]),
                        hit_time(hit));
}

/* Takes its fingerprint anew, as is right while it is followed. Returns false if it is dead. */
static bool renew(struct bursts *bursts, struct newborn *sample, double now)
{
    sample->fingerprint = births_fingerprint(bursts->births.watcher, sample->object, &sample->type);
    if (sample->fingerprint == 0) /* at some time since it was last seen */
        survival_note_loss(&bursts->survival, sample, sample->followed_until);
    sample->next_look = now + FIRST_LOOK;
    return !sample->is_lost;
}

/* Reads the new samples that are still alive, and their stacks. */
static void settle(struct bursts *bursts)
{
    bursts->settled_at = clock_now();
    vec_each (sample, &bursts->survival.samples) {
        if (sample->is_lost || sample->type != 0 || !renew(bursts, sample, bursts->settled_at))
            continue;
        struct site *site = &bursts->survival.sites.items[sample->site];
        if (site->stack == NONE)
            site->stack =
                stack_read(bursts->stacks, bursts->frames.items + sample->frames, sample->depth);
    }
    bursts->frames.count = 0;
}

static struct newborn *sample_on_trial(const struct bursts *bursts, unsigned slot)
{
    return survival_find(&bursts->survival, bursts->on_trial[slot]);
}

static bool is_on_trial(const struct bursts *bursts, const struct newborn *sample)
{
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (bursts->on_trial[slot] == sample->object)
            return true;
    return false;
}

/* The slot may have been taken for writes. */
static bool trial_is_whole(const struct bursts *bursts, unsigned slot)
{
    const struct watchpoints *watchpoints = watchpoints_of(bursts);
    return watchpoints->slots[slot].aim.role == ROLE_TRIAL &&
           watchpoints_is_whole(watchpoints, slot);
}

static void end_trial(struct bursts *bursts, unsigned slot)
{
    struct watchpoints *watchpoints = watchpoints_of(bursts);
    if (watchpoints->slots[slot].aim.role == ROLE_TRIAL)
        watchpoints_stop(watchpoints, slot);
    struct newborn *sample = sample_on_trial(bursts, slot);
    bursts->on_trial[slot] = 0;
    if (sample != NULL)
        sample->is_followed = false;
}

/* A trial that has been whole until now had no death until now. */
static void follow_trials(struct bursts *bursts)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        if (bursts->on_trial[slot] == 0)
            continue;
        const double now = clock_now();
        struct newborn *sample = sample_on_trial(bursts, slot);
        uint64_t type = 0;
        const uint64_t fingerprint =
            births_fingerprint(bursts->births.watcher, bursts->on_trial[slot], &type);
        if (sample != NULL && type == sample->type && trial_is_whole(bursts, slot)) {
            sample->fingerprint = fingerprint;
            survival_note_followed(&bursts->survival, sample, now);
        } else {
            watchpoints_serve(watchpoints_of(bursts));
            end_trial(bursts, slot);
        }
    }
}

static bool is_in_burst(const struct bursts *bursts, const struct newborn *sample)
{
    return !sample->is_lost && sample->is_followed && sample->born >= bursts->start &&
           !is_on_trial(bursts, sample);
}

static bool shares_site_on_trial(const struct bursts *bursts, const struct newborn *sample)
{
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        const struct newborn *other = sample_on_trial(bursts, slot);
        if (other != NULL && other->site == sample->site)
            return true;
    }
    return false;
}

/* Only the best is read, as the target is slowed all this while. Of equals, the oldest comes first.
 */
static struct newborn *choose_for_trial(struct bursts *bursts, double least_promise)
{
    uint8_t header[OBJECT_HEADER_BYTES];
    for (int tries = 0; tries < MOST_TRIED; tries++) {
        struct newborn *best = NULL;
        double best_promise = least_promise;
        for (size_t i = bursts->survival.samples.count; i-- > 0;) {
            struct newborn *sample = &bursts->survival.samples.items[i];
            if (sample->born < bursts->start)
                break;
            const double promise =
                is_in_burst(bursts, sample) ? survival_promise(&bursts->survival, sample) : -1;
            if (promise >= best_promise && !shares_site_on_trial(bursts, sample)) {
                best = sample;
                best_promise = promise;
            }
        }
        if (best == NULL || watcher_read_header(bursts->births.watcher, best->object, header) != 0)
            return best;
        survival_note_loss(&bursts->survival, best, best->followed_until);
    }
    return NULL;
}

/* A trial goes on until it is a proof, and then until a better one comes. */
static void start_trial(struct bursts *bursts, unsigned slot)
{
    const struct layout *layout = bursts->stacks->python->layout;
    const struct newborn *running = sample_on_trial(bursts, slot);
    if (writes_has_slot(bursts->writes, slot) ||
        allowance_left(&bursts->trials_purse, clock_now()) <= 0 ||
        (running != NULL && running->followed_until - running->born < PROOF_SECONDS))
        return;
    struct newborn *sample = choose_for_trial(
        bursts, running != NULL ? survival_promise(&bursts->survival, running) : 0);
    const uint64_t count = layout_count_offset(layout);
    if (sample == NULL || watchpoints_cover(watchpoints_of(bursts), sample->object + count))
        return;
    end_trial(bursts, slot);
    bursts->on_trial[slot] = sample->object;
    watchpoints_aim(watchpoints_of(bursts), slot,
                    (struct watch_aim){ROLE_TRIAL, TRAP_WRITE, sample->object + count,
                                       sizeof(uint32_t), &bursts->trials_purse, .take = take_death,
                                       .context = bursts});
}

/* A sample that is alive now and has had no other birth at its address is still the same. So it is
 * read first, and then the burst is found whole and its last records are taken. */
static void end_burst(struct bursts *bursts, bool with_trials)
{
    struct watchpoints *watchpoints = watchpoints_of(bursts);
    uint8_t header[OBJECT_HEADER_BYTES];
    bool is_new[SLOTS] = {false};
    for (unsigned slot = BIRTH_SLOT + 1; with_trials && slot < SLOTS; slot++) {
        const uint64_t before = bursts->on_trial[slot];
        start_trial(bursts, slot);
        is_new[slot] = bursts->on_trial[slot] != before;
        if (is_new[slot] &&
            watcher_read_header(bursts->births.watcher, bursts->on_trial[slot], header) == 0)
            end_trial(bursts, slot);
    }
    const double end = clock_now();
    const bool was_whole = watchpoints_is_whole(watchpoints, BIRTH_SLOT);
    watchpoints_stop(watchpoints, BIRTH_SLOT);
    bursts->is_on = false;
    watchpoints_serve(watchpoints);
    settle(bursts);
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (is_new[slot] && !was_whole)
            end_trial(bursts, slot);
    vec_each (sample, &bursts->survival.samples) {
        if (!is_in_burst(bursts, sample))
            continue;
        if ((sample->born >= end - FIRST_LOOK || renew(bursts, sample, end)) && was_whole)
            survival_note_followed(&bursts->survival, sample, MAX(end, sample->born));
        sample->is_followed = false;
    }
}

/* Bursts at a steady beat could keep missing a task that has the same. */
static void plan_next(struct bursts *bursts)
{
    const double now = clock_now();
    const double gap = MAX(allowance_next(&bursts->purse) - now, 0);
    bursts->next_start = now + gap * (0.5 + (double)(hash_mix(++bursts->count) % 1024) / 1024);
}

static void start_burst(struct bursts *bursts)
{
    const double trap = watchpoints_of(bursts)->trap_cost;
    bursts->is_on = true;
    bursts->start = bursts->settled_at = clock_now();
    watchpoints_aim(watchpoints_of(bursts), BIRTH_SLOT,
                    (struct watch_aim){ROLE_BIRTH, TRAP_ACCESS, bursts->births.word,
                                       sizeof(uint32_t), &bursts->purse, ALARM_TRAPS * trap,
                                       LIMIT_TRAPS * trap, take_birth, .context = bursts});
}

/* Each look comes when the sample is half as old again. */
static void look_at(struct bursts *bursts, struct newborn *sample, double now)
{
    uint64_t type;
    if (births_fingerprint(bursts->births.watcher, sample->object, &type) == sample->fingerprint)
        survival_note_lasting(&bursts->survival, sample);
    else
        survival_note_loss(&bursts->survival, sample, now);
    sample->next_look = now + MAX(FIRST_LOOK, (now - sample->born) / 2);
}

static void look_at_some(struct bursts *bursts)
{
    const double now = clock_now();
    const double started = clock_processor();
    const size_t count = bursts->survival.samples.count;
    if (now < allowance_next(&bursts->looks))
        return;
    for (size_t tried = 0, looks = 0; tried < count && looks < LOOKS_AT_ONCE; tried++) {
        struct newborn *sample = &bursts->survival.samples.items[bursts->next_looked_at++ % count];
        if (!sample->is_lost && !sample->is_followed && now >= sample->next_look) {
            look_at(bursts, sample, now);
            looks++;
        }
    }
    allowance_spend(&bursts->looks, now, clock_processor() - started);
}

bool bursts_need_attention(const struct bursts *bursts)
{
    return bursts->is_on && clock_now() - bursts->start < ATTENTIVE_SECONDS;
}

void bursts_advance(struct bursts *bursts)
{
    struct watchpoints *watchpoints = watchpoints_of(bursts);
    if (!bursts->stacks->observations->is_sampled)
        return;
    if (watchpoints_is_whole(watchpoints, BIRTH_SLOT) && !bursts_need_attention(bursts) &&
        allowance_left(&bursts->purse, clock_now()) > 0)
        watchpoints_extend(watchpoints, BIRTH_SLOT);
    if (bursts->is_on && (watchpoints_has_rung(watchpoints, BIRTH_SLOT) ||
                          !watchpoints_is_whole(watchpoints, BIRTH_SLOT))) {
        end_burst(bursts, watchpoints_is_whole(watchpoints, BIRTH_SLOT));
        plan_next(bursts);
    }
    if (bursts_need_attention(bursts))
        return;
    follow_trials(bursts);
    look_at_some(bursts);
    if (bursts->is_on && clock_now() - bursts->settled_at >= SETTLING_GAP)
        settle(bursts);
    if (!bursts->is_on && clock_now() >= bursts->next_start)
        start_burst(bursts);
}

void bursts_finish(struct bursts *bursts)
{
    struct observations *observations = bursts->stacks->observations;
    bursts->survival.end = clock_now();
    if (bursts->is_on)
        end_burst(bursts, false);
    follow_trials(bursts);
    for (unsigned slot = 0; slot < SLOTS; slot++)
        end_trial(bursts, slot);
    const double now = clock_now();
    vec_each (sample, &bursts->survival.samples)
        if (survival_is_believed(&bursts->survival, sample))
            look_at(bursts, sample, now);
    vec_each (sample, &bursts->survival.samples)
        if (survival_is_believed(&bursts->survival, sample))
            vec_push(&observations->samples,
                     (struct birth_sample){sample->object, sample->type,
                                           bursts->survival.sites.items[sample->site].stack});
    if (bursts->unknown_hits > observations->births / 4)
        text_printf(&observations->notes,
                    "%s of the allocations could not be read in this build's machine code\n",
                    format_share((int64_t)bursts->unknown_hits,
                                 (int64_t)(bursts->unknown_hits + observations->births))
                        .text);
}

void bursts_free(struct bursts *bursts)
{
    births_free(&bursts->births);
    survival_free(&bursts->survival);
    vec_free(&bursts->frames);
}
