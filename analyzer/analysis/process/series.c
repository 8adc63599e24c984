#include "analyzer/analysis/process/series.h"

/* Another tool's core has no key, and only its pid to go by. */
static bool are_of_one_process(const struct facts *a, const struct facts *b)
{
    if (a->known.process_key && b->known.process_key)
        return string_equal(a->process_key, b->process_key);
    return a->pid == b->pid;
}

/* Those of equal times keep their order. */
static int compare_times(const void *first, const void *second)
{
    const struct snapshot *a = *(struct snapshot *const *)first;
    const struct snapshot *b = *(struct snapshot *const *)second;
    return a->facts.time != b->facts.time ? COMPARE(a->facts.time, b->facts.time) : COMPARE(a, b);
}

static struct series sort_by_time(struct snapshot *snapshots, size_t count)
{
    struct series series = {.processes = 1};
    for (size_t i = 0; i < count; i++)
        vec_push(&series.snapshots, &snapshots[i]);
    vec_sort(&series.snapshots, compare_times);
    return series;
}

static int compare_costs(const void *first, const void *second)
{
    const struct snapshot *a = *vec_last(&((const struct series *)first)->snapshots);
    const struct snapshot *b = *vec_last(&((const struct series *)second)->snapshots);
    return a->facts.private != b->facts.private ? COMPARE(b->facts.private, a->facts.private)
           : a->facts.rss != b->facts.rss       ? COMPARE(b->facts.rss, a->facts.rss)
                                                : COMPARE(a, b);
}

struct series_list series_split(struct snapshot *snapshots, size_t count)
{
    AUTO_SERIES all = sort_by_time(snapshots, count);
    struct series_list processes = {0};
    vec_each (snapshot, &all.snapshots) {
        size_t own = 0;
        while (own < processes.list.count &&
               !are_of_one_process(&processes.list.items[own].snapshots.items[0]->facts,
                                   &(*snapshot)->facts))
            own++;
        if (own == processes.list.count)
            vec_push(&processes.list, (struct series){.processes = 1});
        vec_push(&processes.list.items[own].snapshots, *snapshot);
    }
    vec_sort(&processes.list, compare_costs);
    return processes;
}

const struct series *series_list_longest(const struct series_list *processes)
{
    const struct series *longest = processes->list.items;
    vec_each (series, &processes->list)
        if (series->snapshots.count != longest->snapshots.count
                ? series->snapshots.count > longest->snapshots.count
                : compare_times(vec_last(&series->snapshots), vec_last(&longest->snapshots)) > 0)
            longest = series;
    return longest;
}

void series_list_free(struct series_list *processes)
{
    vec_each (series, &processes->list)
        series_free(series);
    vec_free(&processes->list);
}

struct series series_choose(struct snapshot *snapshots, size_t count)
{
    if (count <= 2)
        return sort_by_time(snapshots, count);
    AUTO_SERIES_LIST processes = series_split(snapshots, count);
    struct series series = {.processes = processes.list.count};
    vec_append(&series.snapshots, &series_list_longest(&processes)->snapshots);
    series.left_out = count - series.snapshots.count;
    return series;
}

void series_free(struct series *series)
{
    vec_free(&series->snapshots);
}
