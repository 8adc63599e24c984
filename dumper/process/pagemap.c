#include "dumper/process/pagemap.h"

#define ENTRY_EXCLUSIVE ((uint64_t)1 << 56)
#define ENTRY_GUARD ((uint64_t)1 << 58)
#define ENTRY_FILE ((uint64_t)1 << 61)
#define ENTRY_SWAPPED ((uint64_t)1 << 62)
#define ENTRY_PRESENT ((uint64_t)1 << 63)

static enum page_state state_of(uint64_t entry)
{
    if (!(entry & (ENTRY_PRESENT | ENTRY_SWAPPED)))
        return PAGE_ABSENT;
    if (entry & ENTRY_GUARD)
        return PAGE_GUARD;
    if (entry & ENTRY_FILE)
        return PAGE_FILE;
    if (entry & ENTRY_SWAPPED)
        return PAGE_SWAPPED;
    return entry & ENTRY_EXCLUSIVE ? PAGE_EXCLUSIVE : PAGE_SHARED;
}

bool pagemap_read_states(const struct process *process, uint64_t address, size_t count,
                         enum page_state *states)
{
    uint64_t entries[PAGEMAP_MOST_STATES];
    if (!file_read_at(process->pagemap_fd, entries, count * sizeof *entries,
                      address / process->source.page_size * sizeof *entries))
        return false;
    for (size_t i = 0; i < count; i++)
        states[i] = state_of(entries[i]);
    return true;
}

void pages_add(struct pages *pages, uint64_t start, uint64_t end, bool swapped)
{
    ranges_append(&pages->written, start, end);
    if (swapped)
        ranges_append(&pages->swapped, start, end);
}

bool pagemap_read(const struct process *process, const struct pagemap_query *query,
                  struct pages *pages)
{
    pages->written.count = pages->swapped.count = pages->doubtful.count = 0;
    return query->may_scan && pagemap_can_scan(process)
               ? pagemap_scan(process, query->deadline, pages)
               : pagemap_walk(process, query, pages);
}

static bool list_shared(const struct process *process, struct range range, vec_range *shared)
{
    enum page_state states[PAGEMAP_MOST_STATES];
    const uint64_t page = process->source.page_size;
    for (uint64_t at = range.start; at < range.end;) {
        size_t count = MIN(COUNT_OF(states), (range.end - at) / page);
        if (!pagemap_read_states(process, at, count, states))
            return false;
        for (size_t i = 0; i < count; i++, at += page)
            if (states[i] == PAGE_SHARED)
                ranges_append(shared, at, at + page);
    }
    return true;
}

void pagemap_find_exclusive(const struct process *process, const struct pages *pages,
                            const vec_residency *residency, vec_range *exclusive)
{
    AUTO_VEC vec_range doubtful = {0};
    AUTO_VEC vec_range shared = {0};
    vec_each (mapping, residency)
        if (mapping->shared > 0 && mapping->anonymous > 0)
            ranges_append(&doubtful, mapping->start, mapping->end);
    ranges_intersect(&doubtful, &pages->written);
    bool is_known = process->pagemap_fd >= 0;
    vec_each (range, &doubtful)
        is_known = is_known && list_shared(process, *range, &shared);
    if (!is_known)
        return;
    vec_append(exclusive, &pages->written);
    ranges_subtract(exclusive, &shared);
    ranges_subtract(exclusive, &pages->swapped);
}

void pages_find_moving(struct pages *pages, uint64_t swap)
{
    pages->moving.count = 0;
    if (swap == 0)
        SWAP(pages->moving, pages->swapped);
}

void pages_free(struct pages *pages)
{
    vec_free(&pages->moving);
    vec_free(&pages->written);
    vec_free(&pages->swapped);
    vec_free(&pages->doubtful);
}
