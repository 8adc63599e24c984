#include "dumper/schedule/rounds.h"

#include <math.h>

#include "common/format.h"

static struct roster_member *find_owed(const struct roster *roster)
{
    vec_each (member, &roster->members)
        if ((*member)->is_owed && !(*member)->is_gone)
            return *member;
    return NULL;
}

static bool has_rounds_left(const struct rounds *rounds)
{
    return rounds->every > 0 && (rounds->count == 0 || rounds->begun < rounds->count);
}

/* A process that is resting after a failure is passed over, unless all are. */
static void begin_round(struct rounds *rounds, const struct roster *roster)
{
    double now = clock_now();
    double rested = INFINITY;
    vec_each (member, &roster->members) {
        (*member)->is_owed = now >= (*member)->rests_until;
        rested = (*member)->is_gone ? rested : MIN(rested, (*member)->rests_until);
    }
    if (rested <= now) {
        rounds->begun++;
        rounds->next = now + rounds->every;
    } else if (isfinite(rested)) {
        rounds->next = rested;
    }
}

double rounds_advance(struct rounds *rounds, struct jobs *jobs)
{
    struct roster *roster = jobs->roster;
    if (jobs_find(jobs, JOB_WORKING) != NULL || jobs_find(jobs, JOB_COPYING) != NULL)
        return INFINITY;
    if (find_owed(roster) == NULL && has_rounds_left(rounds) && clock_now() >= rounds->next)
        begin_round(rounds, roster);
    struct roster_member *member = find_owed(roster);
    if (member == NULL)
        return has_rounds_left(rounds) && clock_now() < rounds->next ? rounds->next : INFINITY;
    member->is_owed = false;
    AUTO_TEXT trigger = {0};
    text_printf(&trigger, TRIGGER_EVERY " %s", format_duration(rounds->every).text);
    if (roster_confirm(roster, member))
        jobs_start(jobs, (struct order){member, OCCASION_SERIES, text_string(&trigger),
                                        .ends_series = rounds_are_over(rounds, roster)});
    return 0;
}

bool rounds_are_over(const struct rounds *rounds, const struct roster *roster)
{
    return !has_rounds_left(rounds) && find_owed(roster) == NULL;
}
