#include "dumper/capture/pagemap.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* The PAGEMAP_SCAN request of Linux 6.7, which older system headers lack. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t inverted, required, any_of, reported;
};

struct scan_region {
    uint64_t start, end, categories;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)

enum {
    SCAN_FILE = 1 << 2,
    SCAN_PRESENT = 1 << 3,
    SCAN_SWAPPED = 1 << 4,
    SCAN_ZERO_PAGE = 1 << 5,
};

#define ENTRY_FILE ((uint64_t)1 << 61)
#define ENTRY_SWAPPED ((uint64_t)1 << 62)
#define ENTRY_PRESENT ((uint64_t)1 << 63)

static void add(struct pages *pages, uint64_t start, uint64_t end, bool swapped)
{
    ranges_append(&pages->written, start, end);
    if (swapped)
        ranges_append(&pages->swapped, start, end);
}

/* These two return how far they got. */
static uint64_t scan(int fd, const struct mapping *mapping, struct pages *pages)
{
    struct scan_region regions[512] = {{0}};
    /* Asking about files makes the kernel look at every page, so only ask where there can be. */
    uint64_t excluded = SCAN_ZERO_PAGE | (mapping->has_file ? SCAN_FILE : 0);
    struct scan_request request = {
        .size = sizeof request,
        .start = mapping->start,
        .end = mapping->end,
        .regions = (uintptr_t)regions,
        .region_count = COUNT_OF(regions),
        .inverted = excluded,
        .required = excluded,
        .any_of = SCAN_PRESENT | SCAN_SWAPPED,
        .reported = SCAN_SWAPPED,
    };
    while (request.start < mapping->end) {
        int count = ioctl(fd, SCAN_IOCTL, &request);
        if (count < 0 || request.walk_end <= request.start)
            break;
        for (int i = 0; i < count; i++)
            add(pages, regions[i].start, regions[i].end, regions[i].categories != 0);
        request.start = MAX(request.walk_end, count > 0 ? regions[count - 1].end : 0);
    }
    return request.start;
}

static uint64_t read_entries(int fd, uint64_t at, uint64_t end, struct pages *pages)
{
    uint64_t entries[4096];
    while (at < end) {
        size_t count = MIN(COUNT_OF(entries), (end - at) / PAGE_BYTES);
        if (!file_read_at(fd, entries, count * sizeof *entries, at / PAGE_BYTES * sizeof *entries))
            break;
        for (size_t i = 0; i < count; i++, at += PAGE_BYTES)
            if ((entries[i] & (ENTRY_PRESENT | ENTRY_SWAPPED)) != 0 && !(entries[i] & ENTRY_FILE))
                add(pages, at, at + PAGE_BYTES, (entries[i] & ENTRY_SWAPPED) != 0);
    }
    return at;
}

void pagemap_read(const struct process *process, bool may_scan, struct pages *pages)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/pagemap", process->reader);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    pages->written.count = pages->swapped.count = 0;
    const struct mappings *mappings = &process->source.mappings;
    vec_each (mapping, &mappings->list) {
        if (!mapping_is_private_memory(mappings, mapping))
            continue;
        uint64_t at = may_scan ? scan(fd, mapping, pages) : mapping->start;
        at = read_entries(fd, at, mapping->end, pages);
        /* Relocated constants are in mappings that are read-only by now. */
        if (at < mapping->end && !(mapping->protection & PROT_EXEC))
            add(pages, at, mapping->end, false);
    }
}

void pages_free(struct pages *pages)
{
    vec_free(&pages->written);
    vec_free(&pages->swapped);
}
