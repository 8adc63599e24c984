#include "common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"

#define LARGE_BLOCK MIB
#define HUGE_PAGE (2 * MIB)

enum backing {
    BACKING_MALLOC,
    BACKING_MEMORY,
    BACKING_DISK,
};

/* Precedes every block. */
struct header {
    _Alignas(16) size_t length; /* with the header */
    struct budget *budget;
    enum backing backing;
};

_Noreturn void memory_give_up(const struct error *error)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr); /* a progress bar may be there */
    _exit(error_report(error, program_invocation_short_name));
}

_Noreturn void memory_exhausted(void)
{
    static const char message[] = "out of memory\n  Free some, or use a bigger machine.\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILED);
}

static struct header *map_block(struct budget *budget, size_t length)
{
    bool in_memory = budget_reserve(budget, length);
    struct header *header;
    if (in_memory) {
        header = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else {
        struct error error;
        CLEANUP(file_close) int fd = budget_spill_file(budget, length, &error);
        if (fd < 0)
            memory_give_up(&error);
        header = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    }
    if (header == MAP_FAILED)
        memory_exhausted();
    if (in_memory)
        madvise(header, length, MADV_HUGEPAGE);
    *header = (struct header){length, budget, in_memory ? BACKING_MEMORY : BACKING_DISK};
    return header;
}

static size_t block_length(size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 2)
        memory_exhausted();
    bytes += sizeof(struct header);
    return bytes < LARGE_BLOCK ? bytes : ROUND_UP(bytes, bytes < HUGE_PAGE ? MIB : HUGE_PAGE);
}

void *memory_allocate(struct budget *budget, size_t count, size_t item_size)
{
    size_t length = block_length(count, item_size);
    if (length >= LARGE_BLOCK)
        return map_block(budget, length) + 1;
    struct header *header = calloc(1, length);
    if (header == NULL)
        memory_exhausted();
    budget_charge(budget, length);
    *header = (struct header){length, budget, BACKING_MALLOC};
    return header + 1;
}

void *memory_resize(struct budget *budget, void *block, size_t count, size_t item_size)
{
    if (block == NULL)
        return memory_allocate(budget, count, item_size);
    struct header *header = (struct header *)block - 1;
    size_t length = block_length(count, item_size);
    if (length <= header->length)
        return block;
    if (header->backing == BACKING_MEMORY &&
        budget_reserve(header->budget, length - header->length)) {
        header = mremap(header, header->length, length, MREMAP_MAYMOVE);
        if (header == MAP_FAILED)
            memory_exhausted();
        header->length = length;
        return header + 1;
    }
    void *larger = memory_allocate(budget, count, item_size);
    memcpy(larger, block, header->length - sizeof *header);
    memory_free(block);
    return larger;
}

void memory_free(void *block)
{
    if (block == NULL)
        return;
    struct header *header = (struct header *)block - 1;
    if (header->backing != BACKING_DISK)
        budget_release(header->budget, header->length);
    if (header->backing == BACKING_MALLOC)
        free(header);
    else
        munmap(header, header->length);
}

void memory_use_sparsely(void *block)
{
    struct header *header = (struct header *)block - 1;
    if (header->backing == BACKING_MEMORY)
        madvise(header, header->length, MADV_NOHUGEPAGE);
}

void memory_cleanup(void *pointer_address)
{
    void *block;
    memcpy(&block, pointer_address, sizeof block);
    memory_free(block);
}

char *memory_copy_string(const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(memory_allocate(NULL, size, 1), string, size);
}
