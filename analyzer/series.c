#include "analyzer/series.h"

#include <inttypes.h>

double series_time(struct snapshot *snapshot)
{
    return snapshot_fact_real(snapshot, "time");
}

static bool facts_differ(struct snapshot *a, struct snapshot *b, const char *key)
{
    return !string_equal(snapshot_fact_text(a, key), snapshot_fact_text(b, key));
}

void series_check(struct request *request, struct report *report)
{
    for (size_t i = 1; i < request->snapshots.count; i++) {
        struct snapshot *a = &request->snapshots.items[i - 1];
        struct snapshot *b = a + 1;
        if (facts_differ(a, b, "process_key") || facts_differ(a, b, "pid"))
            report_warn(report,
                        "%s and %s are of different processes (pids %" PRId64 " and %" PRId64 ")",
                        a->path, b->path, snapshot_fact(a, "pid"), snapshot_fact(b, "pid"));
        if (facts_differ(a, b, "replay"))
            report_warn(report,
                        "only one of %s and %s was taken with replay, so sizes and holders "
                        "can differ for that reason alone",
                        a->path, b->path);
    }
}

/* By insertion: a series is short and mostly in order, and equal times keep theirs. */
void series_sort(struct request *request)
{
    struct snapshot *snapshots = request->snapshots.items;
    for (size_t i = 1; i < request->snapshots.count; i++) {
        for (size_t j = i; j > 0 && series_time(&snapshots[j]) < series_time(&snapshots[j - 1]);
             j--) {
            struct snapshot later = snapshots[j - 1];
            snapshots[j - 1] = snapshots[j];
            snapshots[j] = later;
        }
    }
}
