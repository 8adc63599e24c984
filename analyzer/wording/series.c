#include "analyzer/wording/series.h"

#include <inttypes.h>

#include "analyzer/analysis/process/residence.h"
#include "analyzer/wording/ledger.h"
#include "common/format.h"

void warn_of_pair(struct answer *answer, const struct snapshot *before,
                  const struct snapshot *after)
{
    const struct facts *a = &before->facts;
    const struct facts *b = &after->facts;
    bool are_apart = !string_equal(a->process_key, b->process_key) || a->pid != b->pid;
    if (are_apart)
        answer_warn(answer,
                    "%s and %s are of different processes (pids %" PRId64 " and %" PRId64 ")",
                    before->path, after->path, a->pid, b->pid);
    if (!string_equal(a->replay, b->replay))
        answer_warn(answer,
                    "only one of %s and %s was taken with replay, so sizes and holders "
                    "can differ for that reason alone",
                    before->path, after->path);
    if (!snapshot_native_is_comparable(before, after))
        answer_warn(answer,
                    "%s is of format 1, whose native bytes are reserved ones in malloc alone, and "
                    "not resident ones with mappings, stacks and libraries; so native bytes are "
                    "not compared",
                    snapshot_has_resident_native(before) ? after->path : before->path);
    if (b->time < a->time && !are_apart)
        answer_warn(answer,
                    "the snapshots are in reverse order: %s is the older, so growth shows "
                    "as shrinking",
                    after->path);
}

void warn_of_series(struct answer *answer, const struct series *series)
{
    struct snapshot *const *snapshots = series->snapshots.items;
    if (series->left_out > 0)
        answer_warn(
            answer,
            "the snapshots are of %zu different processes, so this follows only process %" PRId64
            " and leaves out %zu of them",
            series->processes, snapshots[0]->facts.pid, series->left_out);
    for (size_t i = 1; i < series->snapshots.count; i++)
        warn_of_pair(answer, snapshots[i - 1], snapshots[i]);
}

void say_change(struct answer *answer, struct snapshot *before, struct snapshot *after)
{
    const struct facts *a = &before->facts;
    const struct facts *b = &after->facts;
    double seconds = b->time - a->time;
    int64_t used = residence_measure(before, after).used;
    AUTO_TEXT rss = {0};
    text_printf(&rss, ", memory in use %s", format_bytes_delta(used).text);
    if (a->rss > 0 && b->rss > 0)
        text_printf(&rss, ", RSS %s", format_bytes_delta(b->rss - a->rss).text);
    answer_say(answer, "In %s: Python objects %s (%s to %s), %s object%s%s.",
               format_duration(seconds < 0 ? -seconds : seconds).text,
               format_bytes_delta(b->size - a->size).text, format_bytes(a->size).text,
               format_bytes(b->size).text, format_count_delta(b->objects - a->objects).text,
               plural(b->objects - a->objects), text_string(&rss));
    answer_break(answer);
    answer_extra(answer, "seconds", json_real(seconds));
    answer_extra(answer, "size_delta", json_integer(b->size - a->size));
    answer_extra(answer, "count_delta", json_integer(b->objects - a->objects));
    answer_extra(answer, "used_delta", json_integer(used));
    answer_extra(answer, "rss_delta", json_integer(b->rss - a->rss));
    say_outside(answer, before, after);
}

void warn_if_partial(struct answer *answer, const struct snapshot *snapshot)
{
    const char *consistency = snapshot->facts.consistency;
    if (snapshot->facts.known.partial)
        answer_warn(answer, "%s is partial: %s", snapshot->path, snapshot->facts.partial);
    else if (!string_equal(consistency, "clean"))
        answer_warn(answer, "%s was not taken at a clean moment (%s), and may lack objects",
                    snapshot->path, *consistency != '\0' ? consistency : "unknown");
}
