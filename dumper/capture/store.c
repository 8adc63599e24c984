#include "dumper/capture/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/format.h"
#include "common/parallel.h"

/* Small enough for the processor's cache, on the way to a disk. */
#define PIECE_BYTES (256 * KIB)

static void fault_in(void *argument)
{
    const struct iovec *part = argument;
    if (madvise(part->iov_base, part->iov_len, MEMORY_POPULATE_WRITE) != 0)
        for (size_t at = 0; at < part->iov_len; at += PAGE_BYTES)
            ((volatile uint8_t *)part->iov_base)[at] = 0;
}

static bool open_in_memory(struct store *store)
{
    store->fd = memfd_create("pyheapdump-image", MFD_CLOEXEC);
    if (store->fd < 0 || ftruncate(store->fd, (off_t)store->length) != 0)
        return false;
    void *memory = mmap(NULL, store->length, PROT_READ | PROT_WRITE, MAP_SHARED, store->fd, 0);
    if (memory == MAP_FAILED)
        return false;
    store->memory = memory;
    size_t half = ROUND_DOWN(store->length / 2, PAGE_BYTES);
    struct iovec parts[] = {{memory, half}, {store->memory + half, store->length - half}};
    parallel_run(fault_in, &parts[0], fault_in, &parts[1]);
    return true;
}

bool store_open(struct store *store, uint64_t length, struct budget *budget, struct error *error)
{
    *store = (struct store){.fd = -1, .length = ROUND_UP(length + 1, PAGE_BYTES), .budget = budget};
    if (!budget_reserve(budget, store->length)) {
        store->fd = budget_spill_file(budget, store->length, error);
        return store->fd >= 0;
    }
    store->reserved = store->length;
    if (open_in_memory(store))
        return true;
    int code = errno;
    (void)error_system(error, code, "cannot set aside %s for the copy",
                       format_bytes((int64_t)length).text);
    return code == EFBIG ? error_remedy(error, "Lift the limit with: ulimit -f unlimited") : false;
}

bool store_extend(struct store *store, uint64_t length)
{
    if (length <= store->length)
        return true;
    if (ftruncate(store->fd, (off_t)length) != 0)
        return false;
    if (store->memory != NULL) {
        if (!budget_reserve(store->budget, length - store->length)) {
            errno = ENOMEM;
            return false;
        }
        store->reserved += length - store->length;
        void *memory = mremap(store->memory, store->length, length, MREMAP_MAYMOVE);
        if (memory == MAP_FAILED)
            return false;
        store->memory = memory;
    }
    store->length = length;
    return true;
}

struct copy {
    const struct store *store;
    pid_t reader;
    double deadline;
    vec_transfer pieces;
    _Atomic size_t next;
    _Atomic uint64_t unreadable;
    _Atomic int result;
    _Atomic int code;
};

struct copier {
    struct copy *copy;
    int cpu; /* -1 for any */
};

static bool read_piece(struct copy *copy, const struct transfer *piece, uint8_t *into)
{
    for (uint64_t done = 0; done < piece->length;) {
        struct iovec local = {into + done, piece->length - done};
        struct iovec remote = {(void *)(uintptr_t)(piece->address + done), local.iov_len};
        ssize_t got = process_vm_readv(copy->reader, &local, 1, &remote, 1, 0);
        if (got <= 0 && errno != EFAULT)
            return false;
        if (got <= 0) {
            memset(into + done, 0, PAGE_BYTES);
            copy->unreadable += PAGE_BYTES;
        }
        done += got > 0 ? (uint64_t)got : PAGE_BYTES;
    }
    return true;
}

static enum store_result copy_piece(struct copy *copy, const struct transfer *piece,
                                    uint8_t *buffer)
{
    const struct store *store = copy->store;
    if (clock_now() > copy->deadline)
        return STORE_LATE;
    if (!read_piece(copy, piece, store->memory != NULL ? store->memory + piece->offset : buffer))
        return errno == ESRCH ? STORE_NO_PROCESS : STORE_FAILED;
    /* Not through a mapping: once writeback starts, that is ten times slower. */
    if (store->memory == NULL && !file_write_at(store->fd, buffer, piece->length, piece->offset))
        return STORE_FAILED;
    return STORE_COPIED;
}

static void run_copier(void *argument)
{
    const struct copier *copier = argument;
    struct copy *copy = copier->copy;
    AUTO_FREE uint8_t *buffer = NEW_ARRAY(NULL, uint8_t, copy->store->memory ? 0 : PIECE_BYTES);
    cpu_set_t before;
    cpu_set_t only;
    bool pinned = copier->cpu >= 0 && sched_getaffinity(0, sizeof before, &before) == 0;
    if (pinned) {
        CPU_ZERO(&only);
        CPU_SET(copier->cpu, &only);
        sched_setaffinity(0, sizeof only, &only);
    }
    for (size_t i; copy->result == STORE_COPIED && (i = copy->next++) < copy->pieces.count;) {
        enum store_result result = copy_piece(copy, &copy->pieces.items[i], buffer);
        if (result != STORE_COPIED) {
            copy->code = errno;
            copy->result = (int)result;
        }
    }
    if (pinned)
        sched_setaffinity(0, sizeof before, &before);
}

/* Left to itself, the scheduler often keeps both copiers on one core for the whole pause. */
static void choose_cpus(struct copier copiers[2])
{
    cpu_set_t allowed;
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int step = 1; step < CPU_SETSIZE; step++) {
        if (CPU_ISSET((current + step) % CPU_SETSIZE, &allowed)) {
            copiers[0].cpu = (current + step) % CPU_SETSIZE;
            copiers[1].cpu = current;
            return;
        }
    }
}

enum store_result store_copy(const struct store *store, pid_t reader, const vec_transfer *transfers,
                             double deadline, uint64_t *unreadable)
{
    struct copy copy = {.store = store, .reader = reader, .deadline = deadline};
    vec_each (transfer, transfers)
        for (uint64_t at = 0; at < transfer->length; at += PIECE_BYTES)
            vec_push(&copy.pieces, (struct transfer){transfer->address + at,
                                                     MIN(PIECE_BYTES, transfer->length - at),
                                                     transfer->offset + at});
    struct copier copiers[] = {{&copy, -1}, {&copy, -1}};
    choose_cpus(copiers);
    parallel_run(run_copier, &copiers[0], run_copier, &copiers[1]);
    vec_free(&copy.pieces);
    *unreadable += copy.unreadable;
    errno = copy.code;
    return (enum store_result)copy.result;
}

void store_close(struct store *store)
{
    if (store->memory != NULL)
        munmap(store->memory, store->length);
    file_close(&store->fd);
    budget_release(store->budget, store->reserved);
    *store = STORE_CLOSED;
}
