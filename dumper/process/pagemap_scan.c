/* Finding the written pages with PAGEMAP_SCAN, which skips what is unused. */
#include "dumper/process/pagemap.h"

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

bool pagemap_can_scan(const struct process *process)
{
    struct scan_request request = {.size = sizeof request};
    return ioctl(process->pagemap_fd, SCAN_IOCTL, &request) == 0;
}

static bool scan(int pagemap, struct range range, bool has_file, double deadline,
                 struct pages *pages)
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
        int count = ioctl(pagemap, SCAN_IOCTL, &request);
        if (count < 0 || request.walk_end <= request.start || clock_now() > deadline)
            return false;
        request.start = request.walk_end;
        for (int i = 0; i < count; i++) {
            pages_add(pages, regions[i].start, regions[i].end, regions[i].categories != 0);
            request.start = MAX(request.start, regions[i].end);
        }
    }
    return true;
}

/* One request for each run of mappings that touch: a process can have tens of thousands. */
bool pagemap_scan(const struct process *process, double deadline, struct pages *pages)
{
    const struct mappings *mappings = &process->source.mappings;
    struct range run = {0};
    bool has_file = false;
    vec_each (mapping, &mappings->list) {
        if (!mapping_is_private_memory(mappings, mapping))
            continue;
        if (mapping->start != run.end || mapping->has_file != has_file) {
            if (!scan(process->pagemap_fd, run, has_file, deadline, pages))
                return false;
            run.start = mapping->start;
            has_file = mapping->has_file;
        }
        run.end = mapping->end;
    }
    return scan(process->pagemap_fd, run, has_file, deadline, pages);
}
