/* Finding the written pages with PAGEMAP_SCAN, which skips what is unused. */
#include "dumper/process/pagemap.h"

#include <math.h>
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
    SCAN_HUGE = 1 << 6,
    SCAN_GUARD = 1 << 8, /* from Linux 6.15 */
};

/* A kernel refuses a request for categories that it doesn't know. */
static bool can_scan_for(const struct process *process, uint64_t categories)
{
    struct scan_request request = {.size = sizeof request, .required = categories};
    return ioctl(process->pagemap_fd, SCAN_IOCTL, &request) == 0;
}

bool pagemap_can_scan(const struct process *process)
{
    return can_scan_for(process, 0);
}

/* Appends the pages that are in use to `found`, and those of them in a category to `marked` too. */
static bool scan(int pagemap, struct range range, uint64_t excluded, double deadline,
                 vec_range *found, uint64_t category, vec_range *marked)
{
    struct scan_region regions[512];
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
        .reported = category,
    };
    while (request.start < range.end) {
        int count = ioctl(pagemap, SCAN_IOCTL, &request);
        if (count < 0 || request.walk_end <= request.start || clock_now() > deadline)
            return false;
        request.start = request.walk_end;
        for (int i = 0; i < count; i++) {
            ranges_append(found, regions[i].start, regions[i].end);
            if (regions[i].categories != 0)
                ranges_append(marked, regions[i].start, regions[i].end);
            request.start = MAX(request.start, regions[i].end);
        }
    }
    return true;
}

/* The small pages are asked for too: a request ends only when it has found its share. */
uint64_t pagemap_count_huge(const struct process *process)
{
    const struct mappings *mappings = &process->source.mappings;
    AUTO_VEC vec_range all = {0};
    AUTO_VEC vec_range huge = {0};
    vec_each (mapping, &mappings->list)
        if (!mapping->has_file && mapping_is_private_memory(mappings, mapping) &&
            !scan(process->pagemap_fd, (struct range){mapping->start, mapping->end}, SCAN_ZERO_PAGE,
                  INFINITY, &all, SCAN_HUGE, &huge))
            break;
    return ranges_length(&huge);
}

/* One request for each run of mappings that touch: a process can have tens of thousands. */
bool pagemap_scan(const struct process *process, double deadline, struct pages *pages)
{
    const struct mappings *mappings = &process->source.mappings;
    struct range run = {0};
    const uint64_t empty = SCAN_ZERO_PAGE | (can_scan_for(process, SCAN_GUARD) ? SCAN_GUARD : 0);
    uint64_t excluded = empty;
    vec_each (mapping, &mappings->list) {
        if (!mapping_is_private_memory(mappings, mapping))
            continue;
        /* Asking about files makes the kernel look at every page, so only ask where there can be.
         */
        uint64_t excluded_here = empty | (mapping->has_file ? SCAN_FILE : 0);
        if (mapping->start != run.end || excluded_here != excluded) {
            if (!scan(process->pagemap_fd, run, excluded, deadline, &pages->written, SCAN_SWAPPED,
                      &pages->swapped))
                return false;
            run.start = mapping->start;
            excluded = excluded_here;
        }
        run.end = mapping->end;
    }
    return scan(process->pagemap_fd, run, excluded, deadline, &pages->written, SCAN_SWAPPED,
                &pages->swapped);
}
