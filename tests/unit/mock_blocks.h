/* Made-up memory, and the blocks that the allocators find in it. */
#ifndef TESTS_UNIT_MOCK_BLOCKS_H
#define TESTS_UNIT_MOCK_BLOCKS_H

#include "dumper/allocators/blocks.h"
#include "tests/unit/mock.h"

struct fixture {
    struct mock mock;
    struct layout layout;
    struct blocks blocks;
};

/* With the newest layout of that kind of build. */
static inline void fixture_open(struct fixture *fixture, bool free_threaded, const char *program)
{
    *fixture = (struct fixture){0};
    mock_open(&fixture->mock, program);
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(0, &layouts);
    vec_each (layout, &layouts)
        if (layout->free_threaded == free_threaded)
            fixture->layout = *layout;
}

static inline void fixture_close(struct fixture *fixture)
{
    blocks_free(&fixture->blocks);
    mock_close(&fixture->mock);
}

#define FIXTURE(name, free_threaded)                                                               \
    CLEANUP(fixture_close) struct fixture name;                                                    \
    fixture_open(&name, free_threaded, "/usr/bin/python3")

static inline const struct blocks *find_with(struct fixture *fixture,
                                             const struct allocator *const *table)
{
    blocks_free(&fixture->blocks);
    blocks_find(&fixture->blocks, &fixture->mock.image, &fixture->layout, table);
    return &fixture->blocks;
}

static inline const struct blocks *find(struct fixture *fixture)
{
    return find_with(fixture, allocator_table);
}

static inline const char *allocator_at(const struct blocks *blocks, uint64_t address)
{
    const struct allocator *allocator = blocks_allocator_at(blocks, address);
    return allocator != NULL ? allocator->name : "none";
}

/* Makes it as if the process had never written the pages. */
static inline void forget(struct fixture *fixture, uint64_t start, uint64_t length)
{
    AUTO_VEC vec_range pages = {0};
    vec_push(&pages, (struct range){start, start + length});
    image_forget_pages(&fixture->mock.image, &pages);
}

static inline void assert_unanchored(const struct blocks *blocks, uint64_t start, uint64_t size)
{
    assert_int_equal(blocks->unanchored.count, 1);
    assert_non_null(ranges_find(&blocks->unanchored, start));
    assert_non_null(ranges_find(&blocks->unanchored, start + size - 1));
    assert_int_equal(ranges_length(&blocks->unanchored), size);
}

static inline void assert_blocks_are_sound(const struct blocks *blocks)
{
    struct address_cursor cursor = {.set = &blocks->starts};
    uint64_t end = 0;
    for (uint64_t start; address_cursor_next(&cursor, &start);) {
        struct block block = blocks_get(blocks, start);
        assert_ptr_equal(block.allocator, blocks_allocator_at(blocks, start));
        assert_in_range(start, end, MOCK_HEAP_END);
        assert_in_range(block.size, 1, MOCK_HEAP_END + WORD - start);
        end = start + block.size;
    }
}

#endif
