#include "dumper/capture/pagemap.h"

#include <sys/ioctl.h>

#include "common/format.h"

/* The PAGEMAP_SCAN request of Linux 6.7, which older system headers lack. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t inverted, required, any_of, reported;
};

struct scan_region {
    uint64_t start, end, categories;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)
/* While a request runs, the process's calls of mmap wait. This many take about a millisecond. */
#define SCAN_MOST_PAGES 65536

enum {
    SCAN_FILE = 1 << 2,
    SCAN_PRESENT = 1 << 3,
    SCAN_SWAPPED = 1 << 4,
    SCAN_ZERO_PAGE = 1 << 5,
};

#define ENTRY_EXCLUSIVE ((uint64_t)1 << 56)
#define ENTRY_FILE ((uint64_t)1 << 61)
#define ENTRY_SWAPPED ((uint64_t)1 << 62)
#define ENTRY_PRESENT ((uint64_t)1 << 63)

/* Without PAGEMAP_SCAN there is an entry to read for each page, used or not, and a terabyte that is
 * merely reserved takes most of a second. smaps skips what is unused, but costs as much for each
 * resident byte, and for each mapping, as the entries for this much address space. */
#define SMAPS_COST_OF_BYTE 8
#define SMAPS_COST_OF_MAPPING (8 * MIB)
#define LEAST_VAST_MAPPING GIB
/* How far from its earlier pages a vast mapping is searched for new ones, at first. */
#define NEIGHBOURHOOD (8 * MIB)

struct search {
    const struct process *process;
    const struct pagemap_query *query;
    struct pages *pages;
    uint64_t found; /* bytes, counted as entries are read */
    uint64_t exclusive;
};

static enum page_state state_of(uint64_t entry)
{
    if (!(entry & ENTRY_PRESENT))
        return entry & ENTRY_SWAPPED ? PAGE_SWAPPED : PAGE_ABSENT;
    return (entry & (ENTRY_EXCLUSIVE | ENTRY_FILE)) == ENTRY_EXCLUSIVE ? PAGE_EXCLUSIVE
                                                                       : PAGE_SHARED;
}

static bool read_entries(const struct process *process, uint64_t address, size_t count,
                         uint64_t *entries)
{
    return file_read_at(process->pagemap_fd, entries, count * sizeof *entries,
                        address / PAGE_BYTES * sizeof *entries);
}

bool pagemap_read_states(const struct process *process, uint64_t address, size_t count,
                         enum page_state *states)
{
    uint64_t entries[PAGEMAP_MOST_STATES];
    if (!read_entries(process, address, count, entries))
        return false;
    for (size_t i = 0; i < count; i++)
        states[i] = state_of(entries[i]);
    return true;
}

static void add(struct pages *pages, uint64_t start, uint64_t end, bool swapped)
{
    ranges_append(&pages->written, start, end);
    if (swapped)
        ranges_append(&pages->swapped, start, end);
}

static bool can_scan(const struct process *process)
{
    struct scan_request request = {.size = sizeof request};
    return ioctl(process->pagemap_fd, SCAN_IOCTL, &request) == 0;
}

static bool scan(struct search *search, struct range range, bool has_file)
{
    struct scan_region regions[512];
    /* Asking about files makes the kernel look at every page, so only ask where there can be. */
    uint64_t excluded = SCAN_ZERO_PAGE | (has_file ? SCAN_FILE : 0);
    struct scan_request request = {
        .size = sizeof request,
        .start = range.start,
        .end = range.end,
        .regions = (uintptr_t)regions,
        .region_count = COUNT_OF(regions),
        .max_pages = SCAN_MOST_PAGES,
        .inverted = excluded,
        .required = excluded,
        .any_of = SCAN_PRESENT | SCAN_SWAPPED,
        .reported = SCAN_SWAPPED,
    };
    while (request.start < range.end) {
        int count = ioctl(search->process->pagemap_fd, SCAN_IOCTL, &request);
        if (count < 0 || request.walk_end <= request.start || clock_now() > search->query->deadline)
            return false;
        request.start = request.walk_end;
        for (int i = 0; i < count; i++) {
            add(search->pages, regions[i].start, regions[i].end, regions[i].categories != 0);
            request.start = MAX(request.start, regions[i].end);
        }
    }
    return true;
}

static bool walk(struct search *search, struct range range)
{
    uint64_t entries[4096];
    for (uint64_t at = range.start; at < range.end;) {
        size_t count = MIN(COUNT_OF(entries), (range.end - at) / PAGE_BYTES);
        if (!read_entries(search->process, at, count, entries) ||
            clock_now() > search->query->deadline)
            return false;
        for (size_t i = 0; i < count; i++, at += PAGE_BYTES) {
            if ((entries[i] & (ENTRY_PRESENT | ENTRY_SWAPPED)) == 0 || (entries[i] & ENTRY_FILE))
                continue;
            add(search->pages, at, at + PAGE_BYTES, state_of(entries[i]) == PAGE_SWAPPED);
            search->found += PAGE_BYTES;
            search->exclusive += state_of(entries[i]) == PAGE_EXCLUSIVE ? PAGE_BYTES : 0;
        }
    }
    return true;
}

static void forget_from(vec_range *ranges, uint64_t address)
{
    while (ranges->count > 0 && vec_last(ranges)->start >= address)
        ranges->count--;
    if (ranges->count > 0)
        vec_last(ranges)->end = MIN(vec_last(ranges)->end, address);
}

/* Looks near the pages that the mapping had before. If that finds as many as the kernel counts in
 * it, there are no others. The count of exclusive ones keeps the page of zeros, which the kernel
 * leaves out, from standing in for a page that was missed. */
static bool walk_vast(struct search *search, const struct residency *counted)
{
    search->found = search->exclusive = 0;
    uint64_t done = counted->start;
    vec_each (range, search->query->earlier) {
        struct range near = {MAX(ROUND_DOWN(range->start, NEIGHBOURHOOD), done),
                             MIN(ROUND_UP(range->end + 1, NEIGHBOURHOOD), counted->end)};
        if (near.start < near.end && !walk(search, near))
            return false;
        done = MAX(done, near.end);
    }
    if (search->found == counted->anonymous + counted->swapped &&
        search->exclusive + counted->shared == counted->resident)
        return true;
    forget_from(&search->pages->written, counted->start);
    forget_from(&search->pages->swapped, counted->start);
    return walk(search, (struct range){counted->start, counted->end});
}

static bool is_vast(const struct mappings *mappings, const struct mapping *mapping)
{
    return mapping->end - mapping->start >= LEAST_VAST_MAPPING && !mapping->has_file &&
           mapping_is_private_memory(mappings, mapping);
}

static bool is_smaps_cheaper(const struct process *process)
{
    const struct mappings *mappings = &process->source.mappings;
    uint64_t vast = 0;
    vec_each (mapping, &mappings->list)
        vast += is_vast(mappings, mapping) ? mapping->end - mapping->start : 0;
    return vast >
           process->status.rss * SMAPS_COST_OF_BYTE + mappings->list.count * SMAPS_COST_OF_MAPPING;
}

static bool walk_mappings(struct search *search)
{
    const struct mappings *mappings = &search->process->source.mappings;
    AUTO_VEC vec_residency counts = {0};
    bool may_count = search->query->earlier != NULL && is_smaps_cheaper(search->process);
    if (may_count)
        residency_read(search->process, &counts);
    vec_each (mapping, &mappings->list) {
        if (!mapping_is_private_memory(mappings, mapping))
            continue;
        const struct residency *counted = residency_find(&counts, mapping->start);

        bool has_count = may_count && is_vast(mappings, mapping) && counted != NULL &&
                         counted->start == mapping->start && counted->end == mapping->end;
        if (!(has_count ? walk_vast(search, counted)
                        : walk(search, (struct range){mapping->start, mapping->end})))
            return false;
    }
    return true;
}

/* One request for each run of mappings that touch: a process can have tens of thousands. */
static bool scan_mappings(struct search *search)
{
    const struct mappings *mappings = &search->process->source.mappings;
    struct range run = {0};
    bool has_file = false;
    vec_each (mapping, &mappings->list) {
        if (!mapping_is_private_memory(mappings, mapping))
            continue;
        if (mapping->start != run.end || mapping->has_file != has_file) {
            if (!scan(search, run, has_file))
                return false;
            run.start = mapping->start;
            has_file = mapping->has_file;
        }
        run.end = mapping->end;
    }
    return scan(search, run, has_file);
}

bool pagemap_read(const struct process *process, const struct pagemap_query *query,
                  struct pages *pages)
{
    struct search search = {process, query, pages, 0, 0};
    pages->written.count = pages->swapped.count = 0;
    return query->may_scan && can_scan(process) ? scan_mappings(&search) : walk_mappings(&search);
}

void pages_free(struct pages *pages)
{
    vec_free(&pages->written);
    vec_free(&pages->swapped);
}
