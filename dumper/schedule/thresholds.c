#include "dumper/schedule/thresholds.h"

#include <stdio.h>

#include "common/text.h"

/* Less is a slip, such as 80 for 80%: no Python is so small. */
#define LEAST_SIZE MIB

static bool parse_one(const char *word, struct threshold *threshold)
{
    if (!string_ends_with(word, "%")) {
        bool ok = parse_bytes(word, &threshold->bytes) && threshold->bytes >= LEAST_SIZE;
        threshold->name = format_bytes((int64_t)threshold->bytes);
        return ok;
    }
    char *end;
    double percent = strtod(word, &end);
    threshold->share = percent / 100;
    snprintf(threshold->name.text, sizeof threshold->name.text, "%g%%", percent);
    return string_equal(end, "%") && percent > 0 && percent <= 100;
}

bool thresholds_parse(struct thresholds *thresholds, const char *text)
{
    AUTO_FREE char *words = memory_copy_string(text);
    for (char *rest = words, *word; (word = strsep(&rest, ",")) != NULL;) {
        struct threshold threshold = {0};
        if (thresholds->count == MOST_THRESHOLDS ||
            !parse_one(word + strspn(word, " "), &threshold))
            return false;
        thresholds->shares |= (unsigned)(threshold.share > 0) << thresholds->count;
        thresholds->list[thresholds->count++] = threshold;
    }
    return true;
}

static uint64_t level_of(const struct threshold *threshold, const struct gauge *gauge)
{
    uint64_t limit = gauge->fullness.limit;
    if (threshold->share == 0)
        return threshold->bytes;
    return MIN((uint64_t)(threshold->share * (double)MIN(limit, (uint64_t)INT64_MAX)),
               limit - MIN(limit, gauge->reserve));
}

struct passage thresholds_compare(const struct thresholds *thresholds, unsigned awaited,
                                  struct gauge gauge)
{
    struct passage passage = {.distance = UINT64_MAX};
    uint64_t least_excess = UINT64_MAX;
    for (unsigned i = 0; i < thresholds->count; i++) {
        const struct threshold *threshold = &thresholds->list[i];
        uint64_t level = level_of(threshold, &gauge);
        uint64_t used = threshold->share > 0 ? gauge.fullness.held : gauge.rss;
        passage.passed |= (unsigned)(used >= level) << i;
        if (!(awaited >> i & 1))
            continue;
        if (used < level) {
            passage.distance = MIN(passage.distance, level - used);
        } else if (used - level <= least_excess) {
            least_excess = used - level;
            passage.highest = threshold;
        }
    }
    return passage;
}
