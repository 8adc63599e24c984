#include "dumper/target/ranges.h"

void ranges_append(vec_range *ranges, uint64_t start, uint64_t end)
{
    if (ranges->count > 0 && vec_last(ranges)->end == start)
        vec_last(ranges)->end = end;
    else
        vec_push(ranges, (struct range){start, end});
}

void ranges_normalize(vec_range *ranges)
{
    vec_sort(ranges, compare_u64);
    size_t kept = 0;
    vec_each (range, ranges) {
        if (kept > 0 && range->start <= ranges->items[kept - 1].end)
            ranges->items[kept - 1].end = MAX(ranges->items[kept - 1].end, range->end);
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

uint64_t ranges_length(const vec_range *ranges)
{
    uint64_t length = 0;
    vec_each (range, ranges)
        length += range->end - range->start;
    return length;
}

static int locate_address(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const uint64_t *bounds = item;
    return address < bounds[0] ? -1 : address >= bounds[1];
}

const void *range_search(const void *items, size_t count, size_t item_size, uint64_t address)
{
    return count > 0 ? bsearch(&address, items, count, item_size, locate_address) : NULL;
}

const struct range *ranges_find(const vec_range *ranges, uint64_t address)
{
    return range_search(ranges->items, ranges->count, sizeof(struct range), address);
}

size_t ranges_first_from(const vec_range *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool ranges_overlap(const vec_range *ranges, struct range range)
{
    size_t first = ranges_first_from(ranges, range.start);
    return first < ranges->count && ranges->items[first].start < range.end;
}

uint64_t ranges_length_within(const vec_range *ranges, struct range range)
{
    uint64_t length = 0;
    for (size_t i = ranges_first_from(ranges, range.start);
         i < ranges->count && ranges->items[i].start < range.end; i++)
        length += MIN(ranges->items[i].end, range.end) - MAX(ranges->items[i].start, range.start);
    return length;
}

void ranges_subtract(vec_range *ranges, const vec_range *taken)
{
    vec_range left = {.budget = ranges->budget};
    size_t next = 0;
    vec_each (range, ranges) {
        uint64_t at = range->start;
        while (next < taken->count && taken->items[next].end <= at)
            next++;
        for (size_t i = next; i < taken->count && taken->items[i].start < range->end; i++) {
            if (taken->items[i].start > at)
                vec_push(&left, (struct range){at, taken->items[i].start});
            at = taken->items[i].end;
        }
        if (at < range->end)
            vec_push(&left, (struct range){at, range->end});
    }
    vec_free(ranges);
    *ranges = left;
}

void ranges_intersect(vec_range *ranges, const vec_range *other)
{
    vec_range both = {.budget = ranges->budget};
    vec_each (range, ranges)
        for (size_t i = ranges_first_from(other, range->start);
             i < other->count && other->items[i].start < range->end; i++)
            vec_push(&both, (struct range){MAX(range->start, other->items[i].start),
                                           MIN(range->end, other->items[i].end)});
    vec_free(ranges);
    *ranges = both;
}

void ranges_coarsen(vec_range *ranges, size_t most)
{
    if (ranges->count <= most)
        return;
    AUTO_FREE uint64_t *gaps = NEW_ARRAY(ranges->budget, uint64_t, ranges->count - 1);
    for (size_t i = 1; i < ranges->count; i++)
        gaps[i - 1] = ranges->items[i].start - ranges->items[i - 1].end;
    vec_sort_items(ranges->budget, gaps, ranges->count - 1, sizeof *gaps, compare_u64);
    uint64_t widest = gaps[ranges->count - most - 1];
    size_t kept = 1;
    for (size_t i = 1; i < ranges->count; i++) {
        if (ranges->items[i].start - ranges->items[kept - 1].end <= widest)
            ranges->items[kept - 1].end = ranges->items[i].end;
        else
            ranges->items[kept++] = ranges->items[i];
    }
    ranges->count = kept;
}
