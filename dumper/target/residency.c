#include "dumper/target/residency.h"

#include <inttypes.h>

const struct residency *residency_find(const vec_residency *list, uint64_t address)
{
    return range_search(list->items, list->count, sizeof *list->items, address);
}

void residency_format(const vec_residency *list, struct text *figures)
{
    vec_each (entry, list)
        if (entry->resident > 0)
            text_printf(figures, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " ", entry->start,
                        entry->resident, entry->anonymous, entry->shared);
}

void residency_parse(const char *figures, vec_residency *list)
{
    const uint64_t most = (uint64_t)1 << 44;
    for (const char *at = figures;;) {
        uint64_t numbers[4];
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            char *end;
            numbers[i] = strtoull(at, &end, 10);
            if (end == at)
                return;
            at = end;
        }
        uint64_t resident = MIN(numbers[1], most);
        vec_push(list, (struct residency){.start = numbers[0],
                                          .resident = resident,
                                          .anonymous = MIN(numbers[2], resident),
                                          .shared = MIN(numbers[3], resident)});
    }
}
