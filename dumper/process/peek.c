#include "dumper/process/peek.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/process/pagemap.h"
#include "dumper/process/permission.h"
#include "dumper/process/smaps.h"

#define RESIDENT_PAGES_AT_ONCE 64
#define MOVING_SECONDS 20e-3
#define MOVING_TRIES 10

static ssize_t read_pinned(const struct process *process, uint64_t address, void *bytes,
                           size_t length)
{
    struct iovec local = {bytes, length};
    struct iovec remote = {(void *)(uintptr_t)address, length};
    return process_vm_readv(process->reader, &local, 1, &remote, 1, 0);
}

ssize_t peek_pages(const struct process *process, uint64_t address, void *bytes, size_t length,
                   bool may_pin)
{
    if (may_pin || process->memory_fd < 0) {
        ssize_t got = read_pinned(process, address, bytes, length);
        if (got > 0 || process->memory_fd < 0)
            return got < 0 && errno == ESRCH ? -1 : MAX(got, 0);
    }
    ssize_t got = pread(process->memory_fd, bytes, length, (off_t)address);
    return got == 0 ? -1 : MAX(got, 0);
}

/* A forked worker has none of its libraries' clean pages mapped until it uses them. */
static bool read_from_file(const struct source *source, const struct mapping *mapping,
                           uint64_t address, void *bytes, size_t length)
{
    AUTO_FD fd = source->open_mapped(source, mapping);
    memset(bytes, 0, length);
    return pread(fd, bytes, length, (off_t)(mapping->offset + (address - mapping->start))) > 0;
}

static bool may_swap_in(struct process *process)
{
    if (process->limits.root != NULL && limits_target_allowance(&process->limits) > 0)
        return true;
    process->missed_swapped_page = true;
    return false;
}

/* Without a pagemap any page may be in swap, but for the start of a binary, which is as its file
 * has it. */
static enum page_state guess_state(const struct mapping *mapping)
{
    bool is_unwritten = mapping != NULL && mapping->has_file && mapping->offset == 0 &&
                        (mapping->protection & PROT_WRITE) == 0;
    return is_unwritten ? PAGE_ABSENT : PAGE_SWAPPED;
}

static bool read_within_page(struct process *process, uint64_t address, void *bytes, size_t length)
{
    const struct source *source = &process->source;
    const struct mapping *mapping = mappings_find(&source->mappings, address);
    if (mapping != NULL && !mapping_is_private_memory(&source->mappings, mapping))
        return false;
    enum page_state state;
    if (!pagemap_read_states(process, address, 1, &state))
        state = guess_state(mapping);
    if (state == PAGE_GUARD)
        return false;
    /* With nothing in swap, a page that looks swapped is one that the kernel is moving. */
    if (state == PAGE_SWAPPED && process->status.swap > 0 && !may_swap_in(process))
        return false;
    if (state == PAGE_ABSENT && mapping == NULL)
        return false;
    if (state == PAGE_ABSENT && !mapping->has_file) {
        memset(bytes, 0, length);
        return true;
    }
    return (state == PAGE_ABSENT && read_from_file(source, mapping, address, bytes, length)) ||
           peek_pages(process, address, bytes, length, false) == (ssize_t)length;
}

bool peek_read(const struct source *source, uint64_t address, void *bytes, size_t length)
{
    address &= ~ARCH_TAG_MASK;
    if (address >> ARCH_ADDRESS_BITS != 0)
        return false;
    for (size_t done = 0, piece; done < length; done += piece) {
        piece = MIN(length - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
        if (!read_within_page(source->owner, address + done, (char *)bytes + done, piece))
            return false;
    }
    return true;
}

/* A page that the kernel is moving looks swapped, but is soon back. */
static bool read_settled_states(const struct process *process, uint64_t address, size_t count,
                                enum page_state *states)
{
    for (int tries = 1; pagemap_read_states(process, address, count, states); tries++) {
        bool may_be_moving = false;
        for (size_t i = 0; i < count; i++)
            may_be_moving |= states[i] == PAGE_SWAPPED && process->status.swap == 0;
        if (!may_be_moving || tries == MOVING_TRIES)
            return true;
        clock_sleep(MOVING_SECONDS / MOVING_TRIES);
    }
    return false;
}

bool peek_resident(const struct source *source, uint64_t address, void *bytes, size_t length)
{
    const struct process *process = source->owner;
    const uint64_t page = source->page_size;
    enum page_state states[RESIDENT_PAGES_AT_ONCE];
    for (uint64_t at = address, end; at < address + length; at = end) {
        uint64_t first = ROUND_DOWN(at, page);
        end = MIN(address + length, first + COUNT_OF(states) * page);
        size_t count = (ROUND_UP(end, page) - first) / page;
        bool is_there = read_settled_states(process, first, count, states);
        /* Without the file, a read would un-share a page that a fork has shared since the pause. */
        for (size_t i = 0; is_there && i < count; i++)
            is_there = states[i] == PAGE_EXCLUSIVE ||
                       (states[i] == PAGE_SHARED && process->memory_fd >= 0);
        if (!is_there || peek_pages(process, at, (char *)bytes + (at - address), end - at, false) !=
                             (ssize_t)(end - at))
            return false;
    }
    return true;
}

void peek_command(const struct process *process, struct text *command)
{
    bool is_at_hand = true;
    struct range arguments = process->status.arguments;
    for (uint64_t page = ROUND_DOWN(arguments.start, PAGE_BYTES);
         process->status.swap > 0 && is_at_hand && page < arguments.end; page += PAGE_BYTES) {
        char byte;
        is_at_hand = peek_read(&process->source, page, &byte, 1);
    }
    process_command(process->reader, is_at_hand, command);
}

static uint64_t count_inherited_bytes(const struct process *process)
{
    AUTO_VEC vec_residency list = {0};
    smaps_read(process, &list);
    uint64_t bytes = 0;
    vec_each (entry, &list)
        if (entry->anonymous == entry->resident)
            bytes += entry->shared;
    return bytes;
}

/* CAP_SYS_PTRACE alone allows the fast way, but opens no file of another user's. */
bool peek_check_without_file(const struct process *process, struct error *error)
{
    char byte;
    if (read_pinned(process, 0, &byte, 1) < 0 && errno != EFAULT)
        return errno == ESRCH ? process_is_gone(process, error)
                              : permission_refused(process->reader, error);
    uint64_t inherited = count_inherited_bytes(process);
    if (inherited == 0)
        return true;
    (void)error_set(
        error,
        "no permission to open /proc/%d/mem, and any other way of reading would un-share "
        "the %s that the process shares with its forked relatives",
        process->pid, format_bytes((int64_t)inherited).text);
    return error_remedy(error,
                        "Run pyheapdump as user %u or as root, or give it CAP_DAC_OVERRIDE too.",
                        process->status.uid[1]);
}
