#include "analyzer/analysis/holders/trends.h"

#include "analyzer/analysis/holders/merge.h"
#include "analyzer/analysis/process/residence.h"

/* What varies by less is the noise of a running process. */
#define SMALLEST_RANGE (64 * (int64_t)KIB)

/* By its change alone, a holder that rose and fell back would be lost in its variable. */
static int64_t weigh_range(const struct holder_tree *tree, uint32_t holder)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < tree->snapshot_count; i++) {
        const struct measure *measure = holder_measure(tree, holder, i);
        least = MIN(least, measure->size + measure->native);
        most = MAX(most, measure->size + measure->native);
    }
    return most - least;
}

/* Returns a row of sizes for each finding's number. The caller frees it. */
static int64_t *sum_series(const struct findings *findings)
{
    const struct holder_tree *tree = findings->tree;
    size_t count = tree->snapshot_count;
    int64_t *sizes = NEW_ARRAY(NULL, int64_t, findings->list.count * count);
    for (uint32_t holder = 0; holder < tree->holders.count; holder++) {
        for (size_t i = 0; i < count && findings->finding_of[holder] != NONE; i++) {
            const struct measure *measure = holder_measure(tree, holder, i);
            sizes[findings->finding_of[holder] * count + i] += measure->size + measure->native;
        }
    }
    return sizes;
}

static int compare_trends(const void *first, const void *second)
{
    const struct growth *a = &((const struct trend *)first)->growth;
    const struct growth *b = &((const struct trend *)second)->growth;
    return a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict) : COMPARE(b->range, a->range);
}

static struct total_trend judge_total(const double *times, const int64_t *sizes, size_t count)
{
    struct total_trend total = {sizes[0], sizes[count - 1],
                                .growth = growth_judge(times, sizes, count)};
    total.is_flat = total.growth.range < SMALLEST_RANGE;
    total.growth.verdict = total.is_flat ? VERDICT_NOISE : total.growth.verdict;
    return total;
}

static void judge_totals(struct trends *trends, const struct series *series)
{
    AUTO_FREE int64_t *objects = NEW_ARRAY(NULL, int64_t, trends->count);
    AUTO_FREE int64_t *used = NEW_ARRAY(NULL, int64_t, trends->count);
    struct snapshot *last = *vec_last(&series->snapshots);
    int64_t used_now = residence_measure(NULL, last).used;
    AUTO_FREE int64_t *rss = NEW_ARRAY(NULL, int64_t, trends->count);
    for (size_t i = 0; i < trends->count; i++) {
        objects[i] = series->snapshots.items[i]->facts.size;
        used[i] = used_now - residence_measure(series->snapshots.items[i], last).used;
        rss[i] = series->snapshots.items[i]->facts.rss;
    }
    trends->objects = judge_total(trends->times, objects, trends->count);
    trends->used = judge_total(trends->times, used, trends->count);
    trends->rss = judge_total(trends->times, rss, trends->count);
}

bool trends_find(struct trends *trends, const struct series *series, int64_t least)
{
    size_t count = series->snapshots.count;
    *trends = (struct trends){.count = count,
                              .times = NEW_ARRAY(NULL, double, count),
                              .least = least > 0 ? least : SMALLEST_RANGE};
    for (size_t i = 0; i < count; i++)
        trends->times[i] = series->snapshots.items[i]->facts.time;
    if (count < TRENDS_LEAST_SNAPSHOTS)
        return false;

    judge_totals(trends, series);
    trends->tree = holder_tree_load(series->snapshots.items, count);
    trends->findings =
        findings_compute(&trends->tree, weigh_range, (struct threshold){trends->least, false});
    trends->sizes = sum_series(&trends->findings);
    vec_each (finding, &trends->findings.list) {
        const int64_t *sizes = &trends->sizes[finding->number * count];
        struct growth growth = growth_judge(trends->times, sizes, count);
        if (growth.range >= trends->least)
            vec_push(&trends->list, (struct trend){finding, sizes, growth});
    }
    vec_sort(&trends->list, compare_trends);
    return true;
}

const struct trend *trends_leak(const struct trends *trends)
{
    bool leaks = trends->list.count > 0 && trends->list.items[0].growth.verdict == VERDICT_STEADY;
    return leaks ? trends->list.items : NULL;
}

void trends_free(struct trends *trends)
{
    vec_free(&trends->list);
    memory_free(trends->sizes);
    memory_free(trends->times);
    findings_free(&trends->findings);
    holder_tree_free(&trends->tree);
}

static int compare_placed(const void *first, const void *second)
{
    const struct placed_trend *a = first;
    const struct placed_trend *b = second;
    int order = compare_trends(a->trend, b->trend);
    return order != 0       ? order
           : a->of != b->of ? COMPARE(a->of, b->of)
                            : COMPARE(a->trend, b->trend);
}

struct tree_trends tree_trends_find(const struct series_list *processes, int64_t least)
{
    struct tree_trends all = {processes,
                              .each = NEW_ARRAY(NULL, struct trends, processes->list.count)};
    for (size_t i = 0; i < processes->list.count; i++) {
        trends_find(&all.each[i], &processes->list.items[i], least);
        vec_each (trend, &all.each[i].list)
            vec_push(&all.list, (struct placed_trend){&all.each[i], trend});
    }
    vec_sort(&all.list, compare_placed);
    return all;
}

void tree_trends_free(struct tree_trends *trends)
{
    for (size_t i = 0; i < trends->processes->list.count; i++)
        trends_free(&trends->each[i]);
    memory_free(trends->each);
    vec_free(&trends->list);
}
