#include "analyzer/analysis/holders/verdict.h"

#include <math.h>

/* The rate over the last third of the series, as a part of that over all of it. */
#define STEADY_RATE 0.5
#define STOPPED_RATE 0.05
/* One interval with this part of the growth makes a jump. */
#define JUMP_SHARE 0.95
/* Snapshots a microsecond apart must not overflow a rate. */
#define FASTEST 1e18

static double slope(const double *times, const int64_t *sizes, size_t count)
{
    double mean_time = 0;
    for (size_t i = 0; i < count; i++)
        mean_time += (times[i] - times[0]) / (double)count;
    double covariance = 0;
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        double time = times[i] - times[0] - mean_time;
        covariance += time * (double)(sizes[i] - sizes[0]);
        variance += time * time;
    }
    return variance > 0 ? covariance / variance : 0;
}

struct extremes {
    int64_t least;
    int64_t most;
};

static struct extremes extremes_of(const int64_t *sizes, size_t count)
{
    struct extremes extremes = {sizes[0], sizes[0]};
    for (size_t i = 1; i < count; i++) {
        extremes.least = MIN(extremes.least, sizes[i]);
        extremes.most = MAX(extremes.most, sizes[i]);
    }
    return extremes;
}

/* True if each third of the series lies wholly above the one before: a sawtooth that climbs. */
static bool climbs_by_thirds(const int64_t *sizes, size_t count)
{
    size_t third = count / 3;
    struct extremes early = extremes_of(sizes, third);
    struct extremes middle = extremes_of(sizes + third, count - 2 * third);
    struct extremes late = extremes_of(sizes + count - third, third);
    return third >= 2 && early.least < middle.least && middle.least < late.least &&
           early.most < middle.most && middle.most < late.most &&
           late.least - early.least > (early.most - early.least) / 2;
}

static enum verdict judge(const double *times, const int64_t *sizes, size_t count)
{
    size_t last = count - 1;
    double net = (double)(sizes[last] - sizes[0]);
    double travelled = 0;
    for (size_t i = 1; i < count; i++)
        travelled += fabs((double)(sizes[i] - sizes[i - 1]));
    if (fabs(net) <= travelled * 0.6)
        return climbs_by_thirds(sizes, count) ? VERDICT_STEADY : VERDICT_NOISE;
    if (net < 0)
        return VERDICT_SHRINKING;
    if ((double)(sizes[last] - sizes[last - 1]) >= net * JUMP_SHARE)
        return VERDICT_JUMP;

    /* Snapshots are not evenly spaced, and neither is a program's work. Growth is late if it is
     * so either by the clock or by the number of snapshots. */
    size_t intervals = (last + 2) / 3;
    double late = (double)(sizes[last] - sizes[last - intervals]) / net;
    double share = (double)intervals / (double)last;
    if (times[last] > times[last - intervals])
        share = MIN(share, (times[last] - times[last - intervals]) / (times[last] - times[0]));
    if (late >= share * STEADY_RATE)
        return VERDICT_STEADY;
    return late <= share * STOPPED_RATE ? VERDICT_PLATEAU : VERDICT_WARM_UP;
}

struct growth growth_judge(const double *times, const int64_t *sizes, size_t count)
{
    struct extremes extremes = extremes_of(sizes, count);
    return (struct growth){
        .verdict = judge(times, sizes, count),
        .bytes_per_hour = llround(fmax(-FASTEST, fmin(FASTEST, slope(times, sizes, count) * 3600))),
        .range = extremes.most - extremes.least};
}
