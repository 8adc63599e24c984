#include "analyzer/analysis/holders/workers.h"

#include "analyzer/analysis/holders/outline.h"
#include "analyzer/analysis/holders/unsharing.h"

/* Workers that do the same work differ by a few megabytes, or by some percent. */
#define LEAST_EXCESS (4 * (int64_t)MIB)
#define EXCESS_SHARE 10
/* A finding makes the difference if it has a fifth of it. */
#define HOLDER_SHARE 5

static bool is_periodic(const struct snapshot *snapshot)
{
    return string_starts_with(snapshot->facts.trigger, TRIGGER_EVERY);
}

/* A share of the cgroup's limit has all its processes dumped together. */
static bool is_by_own_size(const struct facts *facts)
{
    return string_starts_with(facts->trigger, TRIGGER_PEAK) ||
           (string_starts_with(facts->trigger, TRIGGER_RSS) &&
            !string_ends_with(facts->trigger, "%"));
}

/* When the last round but one reached the process that was dumped last; or 0. */
static double find_previous_round(const struct series_list *processes)
{
    double latest = 0;
    double previous = 0;
    vec_each (series, &processes->list) {
        double times[2] = {0};
        vec_each (snapshot, &series->snapshots) {
            times[0] = is_periodic(*snapshot) ? times[1] : times[0];
            times[1] = is_periodic(*snapshot) ? (*snapshot)->facts.time : times[1];
        }
        previous = times[1] > latest ? times[0] : previous;
        latest = MAX(latest, times[1]);
    }
    return previous;
}

static void add_up(struct workers *workers)
{
    const struct facts *first = NULL;
    const struct facts *last = NULL;
    workers->has_pss = true;
    vec_each (worker, &workers->list) {
        const struct facts *facts = &worker->snapshot->facts;
        if (worker->has_ended)
            continue;
        workers->counted++;
        workers->has_pss &= facts->known.pss;
        workers->are_by_own_size |= is_by_own_size(facts);
        workers->rss += facts->rss;
        workers->pss += facts->pss;
        workers->private_bytes += facts->private;
        first = first == NULL || facts->time < first->time ? facts : first;
        last = last == NULL || facts->time > last->time ? facts : last;
        workers->seconds = last->time - first->time;
    }
}

/* The median, or the smaller of the two in the middle. */
static struct snapshot *find_typical(const struct workers *workers, const struct facts *facts)
{
    AUTO_VEC VEC(struct snapshot *) siblings = {0};
    vec_each (other, &workers->list)
        if (other->snapshot->facts.known.parent_pid &&
            other->snapshot->facts.parent_pid == facts->parent_pid)
            vec_push(&siblings, other->snapshot);
    return facts->known.parent_pid && siblings.count > 1 ? siblings.items[siblings.count / 2]
                                                         : NULL;
}

static void find_difference(struct worker *worker, struct snapshot *typical)
{
    int64_t usual = typical->facts.private;
    int64_t excess = worker->snapshot->facts.private - usual;
    if (excess < MAX(LEAST_EXCESS, usual / EXCESS_SHARE))
        return;
    worker->typical = typical;
    worker->excess = excess;
    AUTO_RANKING ranking;
    if (snapshot_has_private(typical) && snapshot_has_private(worker->snapshot))
        ranking_by_private(&ranking, typical, worker->snapshot, 0);
    else
        ranking_by_growth(&ranking, typical, worker->snapshot, 0);
    const struct finding *first = ranking_first(&ranking);
    if (first == NULL || first->weight < excess / HOLDER_SHARE)
        return;
    worker->holder = memory_copy_string(outline_make(&ranking.findings, first).name);
    worker->head = first->head;
    worker->holder_excess = first->weight;
    worker->is_unshared =
        MIN(unsharing_of(&first->change), unsharing_total(&ranking.tree)) > first->weight / 2;
}

struct workers workers_compare(const struct series_list *processes)
{
    struct workers workers = {0};
    double previous_round = find_previous_round(processes);
    vec_each (series, &processes->list) {
        struct snapshot *latest = *vec_last(&series->snapshots);
        vec_push(&workers.list,
                 (struct worker){latest, .has_ended = latest->facts.time < previous_round});
    }
    add_up(&workers);
    vec_each (worker, &workers.list) {
        struct snapshot *typical = find_typical(&workers, &worker->snapshot->facts);
        if (typical != NULL)
            find_difference(worker, typical);
    }
    return workers;
}

void workers_free(struct workers *workers)
{
    vec_each (worker, &workers->list)
        memory_free(worker->holder);
    vec_free(&workers->list);
}
