#include "dumper/capture/copy.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "common/format.h"
#include "common/pool.h"
#include "dumper/process/pagemap.h"
#include "dumper/process/peek.h"

/* Starting a thread takes about as long as copying a block, and the target waits for both. */
#define LEAST_BYTES_PER_COPIER (8 * STORE_BLOCK)

_Static_assert(STORE_BLOCK <= PAGEMAP_MOST_STATES * PAGE_BYTES, "one read tells of a whole block");

/* The pagemap alone can't prove that a page may be pinned. It judges a huge page by its first small
 * one. And it calls a page exclusive that the kernel would copy all the same: a part of a huge page
 * whose other parts are shared, or a clean one that a relative still has in swap. smaps knows
 * better, but is too slow for the pause. So smaps must vouch for the mapping beforehand, and the
 * pagemap that no fork has come since. */
static bool shared_nothing(const struct residency *counted)
{
    return counted != NULL && counted->private_dirty == counted->resident && !counted->mergeable;
}

uint64_t copy_plan(const struct mappings *mappings, const vec_residency *residency,
                   const vec_range *ranges, vec_transfer *transfers)
{
    uint64_t offset = 0;
    vec_each (range, ranges) {
        for (uint64_t at = range->start, length; at < range->end; at += length, offset += length) {
            const struct mapping *mapping = mappings_find(mappings, at);
            const struct residency *counted = residency_find(residency, at);
            length = MIN(range->end, mapping->end) - at;
            if (counted != NULL)
                length = MIN(length, counted->end - at);
            vec_push(transfers, (struct transfer){offset, offset + length, at, mapping->protection,
                                                  shared_nothing(counted)});
        }
    }
    return offset;
}

struct copy {
    const struct process *process;
    const vec_transfer *transfers;
    const struct store *store;
    double deadline;
    _Atomic uint64_t next; /* the offset of the next block */
    _Atomic int result;
    _Atomic int code;
};

struct copier {
    struct copy *copy;
    int cpu; /* -1 for any */
    vec_range unreadable;
};

static bool is_exclusive(const struct process *process, uint64_t address, uint64_t length)
{
    enum page_state states[STORE_BLOCK / PAGE_BYTES];
    size_t count = length / process->source.page_size;
    bool exclusive = pagemap_read_states(process, address, count, states);
    for (size_t i = 0; exclusive && i < count; i++)
        exclusive = states[i] == PAGE_EXCLUSIVE;
    return exclusive;
}

/* Returns false if the process's memory is gone. */
static bool read_pages(struct copier *copier, uint64_t address, uint64_t length, bool was_exclusive,
                       uint8_t *into)
{
    const struct copy *copy = copier->copy;
    const uint64_t page = copy->process->source.page_size;
    /* For a page or two, asking the pagemap costs more than the fast way saves. */
    bool may_pin =
        was_exclusive && length > 2 * page && is_exclusive(copy->process, address, length);
    for (uint64_t done = 0; done < length;) {
        ssize_t got =
            peek_pages(copy->process, address + done, into + done, length - done, may_pin);
        if (got < 0)
            return false;
        if (got == 0) {
            memset(into + done, 0, page);
            ranges_append(&copier->unreadable, address + done, address + done + page);
        }
        done += got > 0 ? (uint64_t)got : page;
    }
    return true;
}

static enum copy_result copy_block(struct copier *copier, uint64_t start, uint8_t *buffer)
{
    const struct copy *copy = copier->copy;
    const vec_transfer *transfers = copy->transfers;
    const struct store_part *part = store_part_at(copy->store, start);
    uint8_t *into = part->memory != NULL ? part->memory + (start - part->start) : buffer;
    uint64_t end = MIN(start + STORE_BLOCK, vec_last(transfers)->end);
    const struct transfer *transfer =
        range_search(transfers->items, transfers->count, sizeof *transfer, start);
    if (clock_now() > copy->deadline)
        return COPY_LATE;
    for (uint64_t at = start; at < end; at = transfer++->end)
        if (!read_pages(copier, transfer->address + (at - transfer->start),
                        MIN(transfer->end, end) - at, transfer->was_exclusive, into + (at - start)))
            return COPY_NO_PROCESS;
    /* Not through a mapping: once writeback starts, that is ten times slower. */
    if (part->memory == NULL &&
        !file_write_at(part->file.fd, buffer, end - start, part->offset + (start - part->start)))
        return COPY_FAILED;
    return COPY_DONE;
}

static void run_copier(void *copiers, size_t index)
{
    struct copier *copier = (struct copier *)copiers + index;
    struct copy *copy = copier->copy;
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, STORE_BLOCK);
    cpu_set_t before;
    cpu_set_t only;
    bool pinned = copier->cpu >= 0 && sched_getaffinity(0, sizeof before, &before) == 0;
    if (pinned) {
        CPU_ZERO(&only);
        CPU_SET(copier->cpu, &only);
        sched_setaffinity(0, sizeof only, &only);
    }
    uint64_t end = vec_last(copy->transfers)->end;
    for (uint64_t at;
         copy->result == COPY_DONE && (at = atomic_fetch_add(&copy->next, STORE_BLOCK)) < end;) {
        enum copy_result result = copy_block(copier, at, buffer);
        if (result != COPY_DONE) {
            copy->code = errno;
            copy->result = (int)result;
        }
    }
    if (pinned)
        sched_setaffinity(0, sizeof before, &before);
}

/* Left to itself, the scheduler often keeps the copiers on one core for the whole pause. A new
 * thread may not run until this one leaves its processor, so the last copier gets that. */
static void choose_cpus(struct copier *copiers, size_t count)
{
    cpu_set_t allowed;
    int current = sched_getcpu();
    if (count == 1 || current < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int step = 0; step < CPU_SETSIZE && count > 0; step++)
        if (CPU_ISSET((current + step) % CPU_SETSIZE, &allowed))
            copiers[--count].cpu = (current + step) % CPU_SETSIZE;
}

enum copy_result copy_run(const struct process *process, const vec_transfer *transfers,
                          const struct store *store, double deadline, vec_range *unreadable)
{
    if (transfers->count == 0)
        return COPY_DONE;
    struct copy copy = {process, transfers, store, .deadline = deadline};
    unsigned count = pool_size(store->budget, STORE_BLOCK);
    count = (unsigned)MIN(count, 1 + vec_last(transfers)->end / LEAST_BYTES_PER_COPIER);
    struct copier copiers[POOL_MOST_WORKERS];
    for (size_t i = 0; i < count; i++)
        copiers[i] = (struct copier){&copy, .cpu = -1};
    choose_cpus(copiers, count);
    pool_run(store->budget, STORE_BLOCK, count, run_copier, copiers);
    for (size_t i = 0; i < count; i++) {
        vec_each (range, &copiers[i].unreadable)
            vec_push(unreadable, *range);
        vec_free(&copiers[i].unreadable);
    }
    errno = copy.code;
    return (enum copy_result)copy.result;
}
