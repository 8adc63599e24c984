#include "dumper/schedule/triggers.h"

#include "dumper/pipeline/room.h"
#include "dumper/schedule/backlog.h"

/* The next look comes before a process that allocates flat out could reach a trigger. But it comes
 * sooner than after USUAL_NAP only for one that is seen to be about to. */
#define FASTEST_GROWTH ((double)(4 * GIB))
#define LONGEST_NAP 0.1
#define USUAL_NAP 10e-3
#define SHORTEST_NAP 2e-3
/* Beside room_needed: for what room_check may add, and what grows until the process is stopped. */
#define RESERVE (16 * MIB)
/* A decoder is ended, to make room for a copy, if less than this is left besides. */
#define AMPLE (64 * MIB)
/* A level that a process is born above fires at this age, when one that was forked to exec is
 * gone. */
#define YOUTH_SECONDS 0.25

struct triggers triggers_start(const struct levels *levels)
{
    return (struct triggers){levels, .looks = {.share = 0.005, .burst = 0.02},
                             .spent = clock_processor()};
}

/* With many processes, or a kernel that is slow to tell, the usual looks are fewer. */
static double economize(struct triggers *triggers, const struct jobs *jobs, double nap)
{
    double now = clock_now();
    double before = triggers->spent;
    triggers->spent = clock_processor();
    if (jobs->list.count == 0 && allowance_next(&triggers->looks) < now + LONGEST_NAP)
        allowance_spend(&triggers->looks, now, triggers->spent - before);
    return nap < USUAL_NAP ? nap
                           : MIN(MAX(nap, allowance_next(&triggers->looks) - now), LONGEST_NAP);
}

static double nap_before(uint64_t distance, double growth)
{
    double nap = MIN(MAX((double)distance / FASTEST_GROWTH, USUAL_NAP), LONGEST_NAP);
    return growth > 0 && distance > 0 ? MIN(nap, MAX((double)distance / growth / 2, SHORTEST_NAP))
                                      : nap;
}

/* Our own work must not set off the next level. */
static void weigh(struct triggers *triggers, const struct jobs *jobs)
{
    struct gauge *gauge = &triggers->gauge;
    double before = (double)gauge->fullness.held;
    double seconds = clock_now() - triggers->weighed_at;
    uint64_t ours = jobs_weigh(jobs);
    gauge->fullness = limits_target_fullness(&jobs->roster->limits);
    if (gauge->fullness.counts_us)
        gauge->fullness.held -= MIN(gauge->fullness.held, MAX(ours, jobs_weigh(jobs)));
    triggers->weighed_at = clock_now();
    triggers->filling = ((double)gauge->fullness.held - before) / seconds;
    gauge->reserve = 0;
    vec_each (member, &jobs->roster->members)
        gauge->reserve =
            MAX(gauge->reserve, room_needed(&(*member)->process.status, true) + RESERVE);
}

/* A worker that is started while its cgroup is full has had no part in that. */
static void arm(const struct triggers *triggers, const struct roster *roster,
                struct roster_member *member)
{
    struct gauge gauge = triggers->gauge;
    gauge.rss = member->born.rss;
    member->is_armed = true;
    member->blocked = triggers->fired;
    if (roster->scope != ROSTER_ONE)
        member->young = levels_compare(triggers->levels, 0, gauge).passed;
    peak_init(&member->peak, member->born);
}

struct verdict {
    struct order order; /* its `member` is NULL if nothing is due */
    const struct level *level;
    double nap;
};

static struct verdict judge(struct triggers *triggers, const struct jobs *jobs,
                            struct roster_member *member)
{
    const struct levels *levels = triggers->levels;
    struct gauge gauge = triggers->gauge;
    gauge.rss = member->now.rss;
    unsigned passed = levels_compare(levels, 0, gauge).passed;
    if (!member->is_armed)
        arm(triggers, jobs->roster, member);
    member->young &= member->now.time - member->since < YOUTH_SECONDS ? passed : 0;
    member->blocked &= passed;
    triggers->fired &= passed;
    unsigned awaited = ~(member->spent | member->blocked | member->young);
    struct passage passage = levels_compare(levels, awaited, gauge);
    struct verdict verdict = {.level = passage.highest};
    verdict.nap = nap_before(passage.distance, MAX(member->growth, triggers->filling));
    if (jobs->at_peak)
        verdict.nap =
            MIN(verdict.nap, nap_before(peak_distance(&member->peak, member->now), member->growth));
    bool is_peak = jobs->at_peak && peak_is_due(&member->peak, member->now);
    if (member->now.time >= member->rests_until && (is_peak || passage.highest != NULL) &&
        backlog_has_place(jobs, member->now.rss))
        verdict.order =
            (struct order){member, passage.highest != NULL ? OCCASION_LEVEL : OCCASION_PEAK,
                           .levels = passed & awaited};
    return verdict;
}

/* The likeliest culprit is copied first, as it may not last until the others have been. */
static bool comes_first(const struct roster_member *a, const struct roster_member *b)
{
    double within_a_second = (double)a->now.anonymous + MAX(a->growth, 0);
    return b == NULL || within_a_second > (double)b->now.anonymous + MAX(b->growth, 0);
}

static void fire(struct triggers *triggers, struct jobs *jobs, struct verdict verdict)
{
    struct roster_member *member = verdict.order.member;
    if (!roster_confirm(jobs->roster, member))
        return;
    struct job *working = jobs_find(jobs, JOB_WORKING);
    if (working != NULL && limits_our_headroom(&jobs->roster->limits).spare <
                               room_needed(&member->process.status, true) + AMPLE)
        job_interrupt(working);
    AUTO_TEXT trigger = {0};
    if (verdict.level != NULL)
        text_printf(&trigger, TRIGGER_RSS " %s", verdict.level->name.text);
    else
        text_append(&trigger, TRIGGER_PEAK);
    verdict.order.trigger = text_string(&trigger);
    triggers->fired |= verdict.order.levels & triggers->levels->shares;
    jobs_start(jobs, verdict.order);
}

double triggers_check(struct triggers *triggers, struct jobs *jobs)
{
    if (jobs_find(jobs, JOB_COPYING) != NULL)
        return USUAL_NAP;
    if (triggers->levels->shares != 0)
        weigh(triggers, jobs);
    double nap = LONGEST_NAP;
    struct verdict first = {0};
    vec_each (member, &jobs->roster->members) {
        if ((*member)->is_gone)
            continue;
        struct verdict verdict = judge(triggers, jobs, *member);
        nap = MIN(nap, verdict.nap);
        if (verdict.order.member != NULL && comes_first(*member, first.order.member))
            first = verdict;
    }
    if (first.order.member == NULL)
        return economize(triggers, jobs, nap);
    fire(triggers, jobs, first);
    return 0;
}

bool triggers_are_spent(const struct triggers *triggers, const struct jobs *jobs)
{
    const struct roster *roster = jobs->roster;
    unsigned all = levels_all(triggers->levels);
    if (jobs->at_peak || (all != 0 && roster->scope != ROSTER_ONE))
        return false;
    return all == 0 || roster->members.items[0]->spent == all;
}
