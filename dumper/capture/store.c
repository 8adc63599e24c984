#include "dumper/capture/store.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "common/format.h"
#include "common/parallel.h"
#include "dumper/arch/arch.h"
#include "dumper/target/ranges.h"

static void fault_in(void *argument)
{
    const struct iovec *half = argument;
    if (madvise(half->iov_base, half->iov_len, MEMORY_POPULATE_WRITE) != 0)
        for (size_t at = 0; at < half->iov_len; at += PAGE_BYTES)
            ((volatile uint8_t *)half->iov_base)[at] = 0;
}

static bool map_part(struct store_part *part, bool is_first)
{
    size_t length = part->end - part->start;
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, part->file.fd, 0);
    if (memory == MAP_FAILED)
        return false;
    part->memory = memory;
    struct iovec halves[] = {{memory, length / 2}, {part->memory + length / 2, length / 2}};
    if (is_first)
        parallel_run(fault_in, &halves[0], fault_in, &halves[1]);
    return true;
}

bool store_reserve(struct store *store, uint64_t length, struct error *error)
{
    uint64_t start = store->parts.count > 0 ? vec_last(&store->parts)->end : 0;
    if (length <= start)
        return true;
    struct store_part part = {.start = start, .end = ROUND_UP(length, STORE_BLOCK)};
    uint64_t added = part.end - start;
    if (!budget_file_open(&part.file, store->budget, "copy", added, added, error))
        return false;
    vec_push(&store->parts, part);
    return part.file.reserved == 0 || map_part(vec_last(&store->parts), start == 0) ||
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
