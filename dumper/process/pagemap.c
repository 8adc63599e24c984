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

void pages_free(struct pages *pages)
{
    vec_free(&pages->written);
    vec_free(&pages->swapped);
    vec_free(&pages->doubtful);
}
