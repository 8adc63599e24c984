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

struct series series_choose(struct snapshot *snapshots, size_t count)
{
    struct series series = {.processes = 1};
    for (size_t i = 0; i < count; i++)
        vec_push(&series.snapshots, &snapshots[i]);
    vec_sort(&series.snapshots, compare_times);
    if (count <= 2)
        return series;

    /* A process goes by the place of its first snapshot. */
    struct snapshot **all = series.snapshots.items;
    AUTO_FREE size_t *process_of = NEW_ARRAY(NULL, size_t, count);
    AUTO_FREE size_t *counts = NEW_ARRAY(NULL, size_t, count);
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (first < i &&
               (counts[first] == 0 || !are_of_one_process(&all[first]->facts, &all[i]->facts)))
            first++;
        process_of[i] = first;
        series.processes += i > 0 && first == i;
        if (++counts[first] >= counts[chosen])
            chosen = first;
    }

    series.snapshots.count = 0;
    for (size_t i = 0; i < count; i++)
        if (process_of[i] == chosen)
            all[series.snapshots.count++] = all[i];
    series.left_out = count - series.snapshots.count;
    return series;
}

void series_free(struct series *series)
{
    vec_free(&series->snapshots);
}
