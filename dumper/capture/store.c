#include "dumper/capture/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "common/format.h"
#include "common/pool.h"
#include "dumper/arch/arch.h"
#include "dumper/target/ranges.h"

/* What a worker faults in at a time. */
#define FAULT_BYTES (16 * MIB)

static void fault_in(void *context, size_t index)
{
    const struct store_part *part = context;
    uint8_t *memory = part->memory + index * FAULT_BYTES;
    size_t length = MIN(FAULT_BYTES, part->end - part->start - index * FAULT_BYTES);
    if (madvise(memory, length, MEMORY_POPULATE_WRITE) != 0)
        for (size_t at = 0; at < length; at += PAGE_BYTES)
            ((volatile uint8_t *)memory)[at] = 0;
}

static bool map_part(const struct store *store, struct store_part *part)
{
    size_t length = part->end - part->start;
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, part->file.fd, 0);
    if (memory == MAP_FAILED)
        return false;
    part->memory = memory;
    if (part->start == 0)
        pool_run(store->budget, 0, ROUND_UP(length, FAULT_BYTES) / FAULT_BYTES, fault_in, part);
    return true;
}

static bool open_part(const struct store *store, struct store_part *part, struct error *error)
{
    uint64_t length = part->end - part->start;
    if (store->output != NULL) {
        part->offset = STORE_BLOCK + part->start;
        part->file.fd = fcntl(store->output->fd, F_DUPFD_CLOEXEC, 0);
        return part->file.fd >= 0 || output_failed(store->output, errno, error);
    }
    if (!store->prefers_disk || !budget_has_disk(store->budget))
        return budget_file_open(&part->file, store->budget, "copy", length, length, error);
    part->file.fd = budget_spill_file(store->budget, length, error);
    return part->file.fd >= 0;
}

bool store_reserve(struct store *store, uint64_t length, struct error *error)
{
    uint64_t start = store->parts.count > 0 ? vec_last(&store->parts)->end : 0;
    if (length <= start)
        return true;
    struct store_part part = {.start = start, .end = ROUND_UP(length, STORE_BLOCK)};
    uint64_t added = part.end - start;
    if (!open_part(store, &part, error))
        return false;
    vec_push(&store->parts, part);
    return part.file.reserved == 0 || map_part(store, vec_last(&store->parts)) ||
           error_system(error, errno, "cannot set aside %s for the copy",
                        format_bytes((int64_t)added).text);
}

const struct store_part *store_part_at(const struct store *store, uint64_t offset)
{
    return range_search(store->parts.items, store->parts.count, sizeof(struct store_part), offset);
}

void store_close(struct store *store)
{
    vec_each (part, &store->parts) {
        if (part->memory != NULL)
            munmap(part->memory, part->end - part->start);
        budget_file_close(&part->file);
    }
    vec_free(&store->parts);
}
