#include "dumper/process/sounding.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/process/peek.h"
#include "dumper/process/smaps.h"

#define PIECE_BYTES (256 * KIB)

/* Tried on a page of our own, between two that keep it a mapping to itself. */
static bool does_reading_allocate(void)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    const struct process self = {.reader = getpid()};
    AUTO_VEC vec_residency list = {0};
    if (mprotect(pages + page, page, PROT_READ) == 0 && *(volatile char *)(pages + page) == 0)
        smaps_read(&self, &list);
    const struct residency *counted = residency_find(&list, (uintptr_t)pages + page);
    munmap(pages, 3 * page);
    return counted != NULL && counted->resident == page;
}

static int64_t touch_process(const struct sounder *sounder, struct range range)
{
    const struct process *process = sounder->source->owner;
    if (range.start == range.end)
        return 0;
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, PIECE_BYTES);
    struct process_status before;
    struct process_status after;
    if (!process_read_status("/proc", process->reader, &before))
        return -1;
    for (uint64_t at = range.start; at < range.end; at += PIECE_BYTES) {
        size_t length = MIN(PIECE_BYTES, range.end - at);
        if (clock_now() > sounder->deadline ||
            peek_pages(process, at, buffer, length, false) != (ssize_t)length)
            return -1;
    }
    return process_read_status("/proc", process->reader, &after) && after.rss >= before.rss
               ? (int64_t)(after.rss - before.rss)
               : -1;
}

bool sounder_open(struct sounder *sounder, const struct process *process, double deadline)
{
    *sounder = (struct sounder){touch_process, &process->source, deadline};
    return process->status.swap == 0 && does_reading_allocate();
}

/* How many of the resident bytes are at the end. A mapping's first and last units are usually
 * short, so the count tells which it includes: musl, for one, marks both ends of a block. */
static uint64_t guess_tail(struct range mapping, uint64_t resident)
{
    uint64_t last_unit = mapping.end % SOUNDING_UNIT;
    if (last_unit <= resident && (mapping.start + resident - last_unit) % SOUNDING_UNIT == 0)
        return last_unit;
    bool fits_start = (mapping.start + resident) % SOUNDING_UNIT == 0;
    return !fits_start && (mapping.end - resident) % SOUNDING_UNIT == 0 ? resident : 0;
}

/* What has been read is resident. Once that is as much as the mapping has, it has nothing else. */
bool sounder_find_gap(const struct sounder *sounder, struct range mapping, uint64_t resident,
                      bool is_stack, uint64_t reach, struct range *gap)
{
    uint64_t tail = is_stack ? resident : guess_tail(mapping, resident);
    bool grows_down = tail == resident;
    *gap = mapping;
    for (uint64_t head = resident - tail; head + tail > 0;) {
        if (resident > MIN(reach, mapping.end - mapping.start))
            return false;
        int64_t low = sounder->touch(sounder, (struct range){gap->start, gap->start + head});
        int64_t high = sounder->touch(sounder, (struct range){gap->end - tail, gap->end});
        if (low < 0 || high < 0)
            return false;
        *gap = (struct range){gap->start + head, gap->end - tail};
        uint64_t growth = (uint64_t)(low + high);
        resident += growth;
        head = grows_down ? 0 : growth;
        tail = grows_down ? growth : 0;
    }
    return true;
}
