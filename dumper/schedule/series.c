#include "dumper/schedule/series.h"

#include <math.h>

#include "common/format.h"

static struct member *find_owed(const struct roster *roster)
{
    vec_each (member, &roster->members)
        if ((*member)->is_owed && !(*member)->is_gone)
            return *member;
    return NULL;
}

static bool has_rounds_left(const struct series *series)
{
    return series->every > 0 && (series->count == 0 || series->begun < series->count);
}

/* A process that is resting after a failure is passed over, unless all are. */
static void begin_round(struct series *series, const struct roster *roster)
{
    double now = clock_now();
    vec_each (member, &roster->members)
        (*member)->is_owed = now >= (*member)->rests_until;
    if (find_owed(roster) == NULL)
        return;
    series->begun++;
    series->next = now + series->every;
}

double series_advance(struct series *series, struct jobs *jobs)
{
    struct roster *roster = jobs->roster;
    if (jobs_find(jobs, JOB_WORKING) != NULL || jobs_find(jobs, JOB_COPYING) != NULL)
        return INFINITY;
    if (find_owed(roster) == NULL && has_rounds_left(series) && clock_now() >= series->next)
        begin_round(series, roster);
    struct member *member = find_owed(roster);
    if (member == NULL)
        return has_rounds_left(series) && clock_now() < series->next ? series->next : INFINITY;
    member->is_owed = false;
    AUTO_TEXT trigger = {0};
    text_printf(&trigger, TRIGGER_EVERY " %s", format_duration(series->every).text);
    if (roster_confirm(roster, member))
        jobs_start(jobs, (struct order){member, OCCASION_SERIES, text_string(&trigger),
                                        .ends_series = series_is_over(series, roster)});
    return 0;
}

bool series_is_over(const struct series *series, const struct roster *roster)
{
    return !has_rounds_left(series) && find_owed(roster) == NULL;
}
