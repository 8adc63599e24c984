#include "dumper/schedule/levels.h"

#include <stdio.h>

#include "common/text.h"

/* Less is a slip, such as 80 for 80%: no Python is so small. */
#define LEAST_SIZE MIB

static bool parse_one(const char *word, struct level *level)
{
    if (!string_ends_with(word, "%")) {
        bool ok = parse_bytes(word, &level->bytes) && level->bytes >= LEAST_SIZE;
        level->name = format_bytes((int64_t)level->bytes);
        return ok;
    }
    char *end;
    double percent = strtod(word, &end);
    level->share = percent / 100;
    snprintf(level->name.text, sizeof level->name.text, "%g%%", percent);
    return string_equal(end, "%") && percent > 0 && percent <= 100;
}

bool levels_parse(struct levels *levels, const char *text)
{
    AUTO_FREE char *words = memory_copy_string(text);
    for (char *rest = words, *word; (word = strsep(&rest, ",")) != NULL;) {
        struct level level = {0};
        if (levels->count == MOST_LEVELS || !parse_one(word + strspn(word, " "), &level))
            return false;
        levels->shares |= (unsigned)(level.share > 0) << levels->count;
        levels->list[levels->count++] = level;
    }
    return true;
}

static uint64_t bytes_of(const struct level *level, const struct gauge *gauge)
{
    uint64_t limit = gauge->fullness.limit;
    if (level->share == 0)
        return level->bytes;
    return MIN((uint64_t)(level->share * (double)MIN(limit, (uint64_t)INT64_MAX)),
               limit - MIN(limit, gauge->reserve));
}

struct passage levels_compare(const struct levels *levels, unsigned awaited, struct gauge gauge)
{
    struct passage passage = {.distance = UINT64_MAX};
    uint64_t least_excess = UINT64_MAX;
    for (unsigned i = 0; i < levels->count; i++) {
        const struct level *level = &levels->list[i];
        uint64_t mark = bytes_of(level, &gauge);
        uint64_t used = level->share > 0 ? gauge.fullness.held : gauge.rss;
        passage.passed |= (unsigned)(used >= mark) << i;
        if (!(awaited >> i & 1))
            continue;
        if (used < mark) {
            passage.distance = MIN(passage.distance, mark - used);
        } else if (used - mark <= least_excess) {
            least_excess = used - mark;
            passage.highest = level;
        }
    }
    return passage;
}
