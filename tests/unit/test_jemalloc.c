/* Reading jemalloc's records, whole and damaged, out of made-up memory. The first half of the heap
 * is a base block, and the second has the extents. */
#include "tests/unit/mock_blocks.h"

#define BASE MOCK_HEAP
#define EXTENTS (MOCK_HEAP + 2 * MIB)
#define RECORDS (BASE + PAGE_BYTES)
#define RECORD_BYTES 1216 /* as where a page is 64 KiB */
#define THREAD (BASE + MIB)
#define SLAB 0x1000
#define DIRTY 1
#define RETAINED 3

struct build {
    bool is_old; /* before 5.3 */
    uint64_t page;
    uint64_t quantum;
};

static const struct build builds[] = {
    {false, 4 * KIB, 16}, {true, 4 * KIB, 16},  {false, 64 * KIB, 16},
    {true, 64 * KIB, 16}, {false, 16 * KIB, 8},
};

struct heap {
    struct fixture fixture;
    struct build build;
    uint64_t next_record;
    uint64_t next_extent;
};

/* The first class that is large enough. They are counted here, and worked out by the reader. */
static uint64_t class_of(const struct heap *heap, uint64_t size)
{
    uint64_t index = 0;
    for (uint64_t at = 8, step = 8; at < size; at += step, index++)
        step = at < 16 ? 8 : MAX(heap->build.quantum, (uint64_t)1 << (61 - __builtin_clzll(at)));
    return index;
}

static uint64_t no_class(const struct heap *heap)
{
    return class_of(heap, (uint64_t)7 << 60) + 1;
}

static uint64_t bits(const struct heap *heap, uint64_t state, uint64_t size_class, uint64_t free)
{
    return heap->build.is_old ? state << 16 | size_class << 18 | free << 26
                              : state << 17 | size_class << 20 | free << 28;
}

static void heap_open(struct heap *heap, struct build build, const char *program)
{
    *heap = (struct heap){.build = build, .next_record = RECORDS, .next_extent = EXTENTS};
    fixture_open(&heap->fixture, false, program);
    uint64_t own = (build.is_old ? 0xefff : 0xafff) | bits(heap, 0, no_class(heap), 0);
    mock_write(&heap->fixture.mock, BASE, (uint64_t[]){2 * MIB, 0, own, BASE + MIB, MIB}, 5 * WORD);
    mock_word(&heap->fixture.mock, BASE + 192 + WORD, MOCK_PROGRAM + 64); /* the hooks */
}

static void heap_close(struct heap *heap)
{
    fixture_close(&heap->fixture);
}

#define HEAP(name, build)                                                                          \
    CLEANUP(heap_close) struct heap name;                                                          \
    heap_open(&name, build, "/usr/bin/python3")

/* The low bits of the size are a serial number. */
static void put_record(struct heap *heap, uint64_t word, uint64_t address, uint64_t length)
{
    mock_write(&heap->fixture.mock, heap->next_record, (uint64_t[]){word, address, length | 3},
               3 * WORD);
    heap->next_record += RECORD_BYTES;
}

static uint64_t put_extent(struct heap *heap, uint64_t word, uint64_t offset, uint64_t length)
{
    put_record(heap, word, heap->next_extent + offset, length);
    heap->next_extent += length;
    return heap->next_extent - length + offset;
}

/* Its blocks fill three pages, and the bits say which of the first are free. */
static uint64_t put_slab(struct heap *heap, uint64_t size, uint64_t free)
{
    mock_word(&heap->fixture.mock, heap->next_record + 8 * WORD, free);
    uint64_t word =
        SLAB | bits(heap, 0, class_of(heap, size), (uint64_t)__builtin_popcountll(free));
    return put_extent(heap, word, 0, 3 * heap->build.page);
}

/* It starts most of a page into its extent. */
static uint64_t put_large(struct heap *heap, uint64_t size)
{
    return put_extent(heap, bits(heap, 0, class_of(heap, size), 0), heap->build.page - 192,
                      size + heap->build.page);
}

static struct allocator_usage usage_of(const struct heap *heap)
{
    return blocks_usage(&heap->fixture.blocks, ALLOCATOR_MALLOC);
}

TEST(slabs_and_large_extents_have_blocks_however_the_copy_was_built)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        HEAP(heap, builds[i]);
        uint64_t page = heap.build.page;
        uint64_t slab = put_slab(&heap, 96, 0x5);
        uint64_t large = put_large(&heap, 5 * page);
        uint64_t unrounded = put_large(&heap, 9 * page); /* of the class of ten */
        const struct blocks *blocks = find(&heap.fixture);
        uint64_t count = 3 * page / 96;
        for (uint64_t at = 0; at < count; at++)
            assert_int_equal(blocks_size_at(blocks, slab + at * 96), at == 0 || at == 2 ? 0 : 96);
        assert_int_equal(blocks_size_at(blocks, large), 5 * page);
        assert_int_equal(blocks_size_at(blocks, unrounded), 9 * page);
        assert_int_equal(blocks->starts.count, count);
        assert_int_equal(usage_of(&heap).in_use, 17 * page - 2 * 96);
        assert_int_equal(usage_of(&heap).held, 2 * MIB + 19 * page);
        assert_int_equal(vec_last(&blocks->usage)->miscounted_pools, 0);
        assert_string_equal(allocator_at(blocks, heap.next_extent - 1), "jemalloc");
        assert_string_equal(allocator_at(blocks, heap.next_extent), "none");
    }
}

TEST(free_extents_and_the_base_are_held_and_spare_records_say_nothing)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        HEAP(heap, builds[i]);
        uint64_t dirty = put_extent(&heap, bits(&heap, DIRTY, no_class(&heap), 0), 0, 64 * KIB);
        uint64_t unmapped = put_extent(&heap, bits(&heap, 0, no_class(&heap), 0), 0, 64 * KIB);
        mock_word(&heap.fixture.mock, dirty + WORD, PAGE_BYTES | 2); /* like a chunk of glibc's */
        const struct blocks *blocks = find(&heap.fixture);
        assert_int_equal(blocks->starts.count, 0);
        assert_string_equal(allocator_at(blocks, RECORDS), "jemalloc");
        assert_string_equal(allocator_at(blocks, dirty), "jemalloc");
        assert_string_equal(allocator_at(blocks, unmapped), "none");
    }
}

TEST(a_copy_that_retains_also_holds_what_it_is_giving_back_and_nothing_twice)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        HEAP(heap, builds[i]);
        uint64_t spare = bits(&heap, 0, no_class(&heap), 0);
        uint64_t purging = put_extent(&heap, spare, 0, 128 * KIB);
        uint64_t retained = put_extent(&heap, bits(&heap, RETAINED, no_class(&heap), 0), 0, MIB);
        put_record(&heap, spare, purging + 64 * KIB, 256 * KIB);
        const struct blocks *blocks = find(&heap.fixture);
        assert_string_equal(allocator_at(blocks, purging), "jemalloc");
        assert_string_equal(allocator_at(blocks, retained), "jemalloc");
        assert_int_equal(usage_of(&heap).held, 3 * MIB + 128 * KIB);
    }
}

TEST(an_extent_in_use_wins_over_a_free_one_that_it_is_being_cut_from)
{
    HEAP(heap, builds[0]);
    put_record(&heap, bits(&heap, DIRTY, no_class(&heap), 0), EXTENTS, MIB);
    heap.next_extent += 64 * KIB;
    uint64_t large = put_large(&heap, 16 * KIB);
    put_record(&heap, bits(&heap, 0, class_of(&heap, 16 * KIB), 0), large + PAGE_BYTES, 20 * KIB);
    assert_int_equal(blocks_size_at(find(&heap.fixture), large), 16 * KIB);
    assert_int_equal(heap.fixture.blocks.starts.count, 1);
}

TEST(a_block_on_an_untouched_page_is_unanchored)
{
    HEAP(heap, builds[0]);
    uint64_t large = put_large(&heap, 64 * KIB);
    forget(&heap.fixture, EXTENTS, 2 * PAGE_BYTES);
    assert_unanchored(find(&heap.fixture), large, 64 * KIB);
    assert_int_equal(usage_of(&heap).in_use, 64 * KIB);
}

/* A thread, alone in its ring, with 12 bins of 8 places. One of them has the two blocks. */
static void put_cache(struct heap *heap, uint64_t array, uint64_t full_bin,
                      const uint64_t cached[2])
{
    struct mock *mock = &heap->fixture.mock;
    mock_word(mock, MOCK_PROGRAM + 800, THREAD);
    mock_write(mock, THREAD + 200, (uint64_t[]){THREAD, THREAD}, 2 * WORD);
    for (uint64_t i = 0, start = array + WORD; i < 12; i++, start += 8 * WORD) {
        uint64_t count = i == full_bin ? 2 : 0;
        uint64_t end = start + 8 * WORD;
        uint64_t top = end - count * WORD;
        mock_write(mock, top, cached, count * WORD);
        const uint64_t old[] = {count << 32, 0, end};
        const uint64_t new[] = {top, 0, (start & 0xffff) << 16 | (end & 0xffff) << 32};
        uint64_t gap = heap->build.is_old && i >= 10 ? 104 : 0;
        mock_write(mock, THREAD + 800 + i * 3 * WORD + gap, heap->build.is_old ? old : new,
                   3 * WORD);
    }
}

TEST(what_a_thread_has_cached_is_free_and_so_is_the_cache)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        for (uint64_t bin = 0; bin < 12; bin++) {
            HEAP(heap, builds[i]);
            uint64_t size = 4 * heap.build.page;
            uint64_t slab = put_slab(&heap, 96, 0);
            uint64_t array = put_large(&heap, size);
            uint64_t large = put_large(&heap, size);
            put_cache(&heap, array, bin, (uint64_t[]){slab + 96, large});
            /* A place above the top keeps the address of a block that was handed out. */
            mock_word(&heap.fixture.mock, array + (bin * 8 + 6) * WORD, slab);
            const struct blocks *blocks = find(&heap.fixture);
            assert_int_equal(blocks_size_at(blocks, slab), 96);
            assert_int_equal(blocks_size_at(blocks, slab + 96), 0);
            assert_int_equal(blocks_size_at(blocks, large), 0);
            assert_int_equal(blocks_size_at(blocks, array), 0);
            assert_int_equal(usage_of(&heap).cached, 96 + 2 * size);
        }
    }
}

TEST(a_copy_of_a_base_blocks_bytes_is_not_one)
{
    HEAP(heap, builds[0]);
    struct mock *mock = &heap.fixture.mock;
    mock_write(mock, EXTENTS, mock_at(mock, BASE, PAGE_BYTES), PAGE_BYTES);
    assert_string_equal(allocator_at(find(&heap.fixture), EXTENTS), "none");
}

static void assert_malloc(bool has_home, uint64_t glibc_pages, const char *name, uint64_t blocks)
{
    CLEANUP(heap_close) struct heap heap;
    heap_open(&heap, builds[0], has_home ? "/usr/lib/libjemalloc.so.2" : "/usr/bin/python3");
    if (!has_home)
        mock_word(&heap.fixture.mock, BASE + 192 + WORD, 0);
    put_large(&heap, MIB);
    for (uint64_t i = 1; i <= glibc_pages; i++) /* each is a mapped chunk */
        mock_word(&heap.fixture.mock, MOCK_HEAP_END - i * PAGE_BYTES + WORD, PAGE_BYTES | 2);
    struct process_malloc found = blocks_identify_malloc(find(&heap.fixture));
    assert_int_equal(heap.fixture.blocks.starts.count, 1 + glibc_pages);
    assert_string_equal(found.name, name);
    assert_true(found.is_read);
    assert_int_equal(usage_of(&heap).blocks, blocks);
}

TEST(a_copy_is_the_processes_malloc_only_if_it_has_replaced_the_c_librarys)
{
    assert_malloc(true, 1, "jemalloc", 2);
    assert_malloc(true, 32, "glibc", 32);
    assert_malloc(false, 1, "glibc", 1);
}

TEST(whatever_the_damage_blocks_are_mapped_and_do_not_overlap)
{
    uint64_t found = 0;
    for (uint64_t round = 0, seed = 0; round < 300; round++) {
        HEAP(heap, builds[round % COUNT_OF(builds)]);
        struct mock *mock = &heap.fixture.mock;
        uint64_t slab = put_slab(&heap, 96, 0xf0);
        put_extent(&heap, bits(&heap, DIRTY, no_class(&heap), 0), 0, heap.build.page);
        uint64_t array = put_large(&heap, 4 * heap.build.page);
        put_cache(&heap, array, 3, (uint64_t[]){slab, put_large(&heap, 4 * heap.build.page)});
        for (int i = 0; i < 3; i++) {
            uint64_t record = RECORDS + random_below(&seed, 4) * (uint64_t)RECORD_BYTES;
            mock_damage(mock, (struct range){record, record + 3 * WORD}, &seed);
            mock_damage(mock, (struct range){THREAD + 800, THREAD + 1200}, &seed);
        }
        mock_damage(mock, (struct range){BASE, BASE + 256}, &seed);
        mock_damage(mock, (struct range){THREAD + 160, THREAD + 240}, &seed);
        assert_blocks_are_sound(find(&heap.fixture));
        found += heap.fixture.blocks.starts.count;
    }
    assert_true(found > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slabs_and_large_extents_have_blocks_however_the_copy_was_built),
        cmocka_unit_test(free_extents_and_the_base_are_held_and_spare_records_say_nothing),
        cmocka_unit_test(a_copy_that_retains_also_holds_what_it_is_giving_back_and_nothing_twice),
        cmocka_unit_test(an_extent_in_use_wins_over_a_free_one_that_it_is_being_cut_from),
        cmocka_unit_test(a_block_on_an_untouched_page_is_unanchored),
        cmocka_unit_test(what_a_thread_has_cached_is_free_and_so_is_the_cache),
        cmocka_unit_test(a_copy_of_a_base_blocks_bytes_is_not_one),
        cmocka_unit_test(a_copy_is_the_processes_malloc_only_if_it_has_replaced_the_c_librarys),
        cmocka_unit_test(whatever_the_damage_blocks_are_mapped_and_do_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
