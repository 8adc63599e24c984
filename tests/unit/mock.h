/* A made-up address space: one program, and a heap. A test writes into it, and the dumper reads it
 * either as a source, as it would a live process, or as an image. */
#ifndef TESTS_UNIT_MOCK_H
#define TESTS_UNIT_MOCK_H

#include <sys/mman.h>
#include <unistd.h>

#include "dumper/image/space.h"
#include "tests/unit/unit.h"

#define MOCK_PROGRAM ((uint64_t)0x400000)
#define MOCK_PROGRAM_BYTES (256 * KIB)
#define MOCK_HEAP ((uint64_t)0x7f0000000000) /* aligned as any allocator could want */
#define MOCK_HEAP_BYTES (4 * MIB)
#define MOCK_HEAP_END (MOCK_HEAP + MOCK_HEAP_BYTES)
#define MOCK_NOWHERE ((uint64_t)0x123456789000)

struct mock {
    struct source source;
    struct image image; /* it shows later writes too */
    int fd;
    uint8_t *bytes;       /* the program's, and then the heap's */
    uint64_t next_static; /* where the next allocations go */
    uint64_t next_block;
};

/* NULL for what is not all in one of the two mappings. */
static inline uint8_t *mock_at(const struct mock *mock, uint64_t address, uint64_t length)
{
    if (address - MOCK_PROGRAM < MOCK_PROGRAM_BYTES &&
        length <= MOCK_PROGRAM + MOCK_PROGRAM_BYTES - address)
        return mock->bytes + (address - MOCK_PROGRAM);
    if (address - MOCK_HEAP < MOCK_HEAP_BYTES && length <= MOCK_HEAP_END - address)
        return mock->bytes + MOCK_PROGRAM_BYTES + (address - MOCK_HEAP);
    return NULL;
}

static inline bool mock_read(const struct source *source, uint64_t address, void *bytes,
                             size_t length)
{
    const uint8_t *at = mock_at(source->owner, address, length);
    if (at != NULL)
        memcpy(bytes, at, length);
    return at != NULL;
}

static inline void mock_write(struct mock *mock, uint64_t address, const void *bytes, size_t length)
{
    uint8_t *at = mock_at(mock, address, length);
    if (at == NULL)
        fail_msg("the test writes outside its mock");
    else
        memcpy(at, bytes, length);
}

/* Writes the low `size` bytes of a number. */
static inline void mock_put(struct mock *mock, uint64_t address, uint64_t value, size_t size)
{
    mock_write(mock, address, &value, size);
}

static inline void mock_word(struct mock *mock, uint64_t address, uint64_t value)
{
    mock_put(mock, address, value, WORD);
}

/* These return zeroed bytes: in the heap, and in the program's data. */
static inline uint64_t mock_allocate(struct mock *mock, uint64_t bytes)
{
    mock->next_block += ROUND_UP(bytes, 2 * WORD);
    return mock->next_block - ROUND_UP(bytes, 2 * WORD);
}

static inline uint64_t mock_allocate_static(struct mock *mock, uint64_t bytes)
{
    mock->next_static += ROUND_UP(bytes, 2 * WORD);
    return mock->next_static - ROUND_UP(bytes, 2 * WORD);
}

static inline void mock_map(struct mock *mock, uint64_t address, uint64_t length, const char *path)
{
    struct mappings *mappings = &mock->source.mappings;
    vec_push(&mappings->list, (struct mapping){.start = address,
                                               .end = address + length,
                                               .name = intern_string(&mappings->names, path),
                                               .protection = PROT_READ | PROT_WRITE,
                                               .has_file = *path == '/'});
    uint64_t offset = (uint64_t)(mock_at(mock, address, length) - mock->bytes);
    image_add_extent(&mock->image, (struct extent){address, length, offset, mock->fd, PROT_READ});
    vec_push(&mock->image.data, (struct range){address, address + length});
}

static inline void mock_open(struct mock *mock, const char *program)
{
    *mock = (struct mock){
        .source = {.name = "the mock",
                   .page_size = PAGE_BYTES,
                   .root_fd = -1,
                   .owner = mock,
                   .read = mock_read},
        .image.source = &mock->source,
        .fd = memfd_create("mock", MFD_CLOEXEC),
        .next_static = MOCK_PROGRAM,
        .next_block = MOCK_HEAP,
    };
    assert_int_equal(ftruncate(mock->fd, MOCK_PROGRAM_BYTES + MOCK_HEAP_BYTES), 0);
    mock->bytes = mmap(NULL, MOCK_PROGRAM_BYTES + MOCK_HEAP_BYTES, PROT_READ | PROT_WRITE,
                       MAP_SHARED, mock->fd, 0);
    assert_ptr_not_equal(mock->bytes, MAP_FAILED);
    mock_map(mock, MOCK_PROGRAM, MOCK_PROGRAM_BYTES, program);
    mock_map(mock, MOCK_HEAP, MOCK_HEAP_BYTES, "");
    vec_push(&mock->source.binaries,
             (struct binary){&mock->source, MOCK_PROGRAM, MOCK_PROGRAM + MOCK_PROGRAM_BYTES,
                             .path = memory_copy_string(program), .fd = -1});
    struct error error;
    assert_true(image_map(&mock->image, &error));
}

static inline void mock_close(struct mock *mock)
{
    image_free(&mock->image);
    source_free(&mock->source);
    munmap(mock->bytes, MOCK_PROGRAM_BYTES + MOCK_HEAP_BYTES);
    file_close(&mock->fd);
}

/* Overwrites a word of the range with what makes readers go wrong: nothing, a huge count, a near
 * miss, a pointer back to itself, or another of the range's words. */
static inline void mock_damage(struct mock *mock, struct range range, uint64_t *seed)
{
    uint32_t words = (uint32_t)((range.end - range.start) / WORD);
    uint64_t address = range.start + random_below(seed, words) * WORD;
    uint64_t before = image_word(&mock->image, address);
    const uint64_t values[] = {
        0,
        UINT64_MAX,
        (uint64_t)1 << random_below(seed, 64),
        before ^ (uint64_t)1 << random_below(seed, 24),
        address - random_below(seed, 8) * WORD,
        MOCK_HEAP_END - WORD,
        image_word(&mock->image, range.start + random_below(seed, words) * WORD),
    };
    mock_word(mock, address, values[random_below(seed, COUNT_OF(values))]);
}

#endif
