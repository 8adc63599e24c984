/* Reading allocators' records, whole and damaged, out of made-up memory. */
#include "dumper/allocators/block_reader.h"
#include "tests/unit/mock_blocks.h"

#define POOL_HEADER 48
#define CHUNK_HEADER 16
#define PREVIOUS_IN_USE 1
#define IS_MAPPED 2

/* A pool of pymalloc's that has handed out `count` blocks. Returns the first. */
static uint64_t put_pool(struct fixture *fixture, uint64_t pool, uint32_t size, uint32_t count,
                         uint64_t free_list)
{
    const uint32_t tail[] = {0, size / 16 - 1, POOL_HEADER + count * size,
                             (uint32_t)fixture->layout.pool_size - size};
    mock_word(&fixture->mock, pool, count);
    mock_word(&fixture->mock, pool + WORD, free_list);
    mock_write(&fixture->mock, pool + 4 * WORD, tail, sizeof tail);
    return pool + POOL_HEADER;
}

TEST(a_pool_has_the_blocks_that_were_handed_out_and_are_on_no_list)
{
    FIXTURE(fixture, false);
    uint64_t first = put_pool(&fixture, MOCK_HEAP, 64, 200, MOCK_HEAP + POOL_HEADER + 64);
    mock_word(&fixture.mock, first + 64, first + 199 * 64);
    const struct blocks *blocks = find(&fixture);
    for (uint64_t i = 0; i <= 200; i++)
        assert_int_equal(blocks_size_at(blocks, first + i * 64), i == 1 || i >= 199 ? 0 : 64);
    assert_int_equal(blocks_size_at(blocks, first + 16), 0);
    assert_string_equal(blocks_get(blocks, first + 198 * 64).allocator->name, "pymalloc");
    struct allocator_usage usage = blocks_usage(blocks, ALLOCATOR_PYTHON);
    assert_int_equal(usage.blocks, 198);
    assert_int_equal(usage.in_use, 198 * 64);
}

TEST(an_arena_has_the_blank_pages_after_its_pools)
{
    FIXTURE(fixture, false);
    uint64_t size = fixture.layout.pool_size;
    put_pool(&fixture, MOCK_HEAP, 64, 1, 0);
    put_pool(&fixture, MOCK_HEAP + size, 32, 1, 0);
    mock_word(&fixture.mock, MOCK_HEAP + 63 * size + 8 * WORD, 1);
    const struct blocks *blocks = find(&fixture);
    assert_string_equal(allocator_at(blocks, MOCK_HEAP + 2 * size), "pymalloc");
    assert_string_equal(allocator_at(blocks, MOCK_HEAP + 63 * size), "none");
    assert_string_equal(allocator_at(blocks, MOCK_HEAP + 64 * size), "none");
    assert_int_equal(blocks_usage(blocks, ALLOCATOR_PYTHON).held, 64 * size - PAGE_BYTES);
}

TEST(a_free_list_that_goes_astray_frees_nothing)
{
    const uint64_t first = MOCK_HEAP + POOL_HEADER;
    const uint64_t links[] = {first /* round */, first + 40, first + 10 * 32, MOCK_NOWHERE};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        FIXTURE(fixture, false);
        put_pool(&fixture, MOCK_HEAP, 32, 10, first);
        mock_word(&fixture.mock, first, links[i]);
        assert_int_equal(find(&fixture)->starts.count, 10);
    }
}

TEST(a_header_that_contradicts_itself_is_no_pool)
{
    for (uint64_t field = 36; field < POOL_HEADER; field += 4) {
        FIXTURE(fixture, false);
        put_pool(&fixture, MOCK_HEAP, 32, 10, 0);
        mock_put(&fixture.mock, MOCK_HEAP + field,
                 image_u32(&fixture.mock.image, MOCK_HEAP + field) + 16, 4);
        assert_int_equal(find(&fixture)->pools.count, 0);
        assert_string_equal(allocator_at(&fixture.blocks, MOCK_HEAP), "none");
    }
}

/* Lays chunks end to end, and a top chunk up to `end`. A negative size is a free chunk's. Sets each
 * of `blocks` to a chunk's block. */
static void put_chunks(struct mock *mock, uint64_t chunk, uint64_t end, const int *sizes,
                       size_t count, uint64_t *blocks)
{
    uint64_t flag = PREVIOUS_IN_USE;
    for (size_t i = 0; i < count; chunk += (uint64_t)abs(sizes[i++])) {
        mock_word(mock, chunk + WORD, (uint64_t)abs(sizes[i]) | flag);
        blocks[i] = chunk + CHUNK_HEADER;
        flag = sizes[i] > 0 ? PREVIOUS_IN_USE : 0;
    }
    mock_word(mock, chunk + WORD, (end - chunk) | flag);
}

TEST(the_main_heap_has_the_chunks_that_are_neither_free_nor_cached)
{
    FIXTURE(fixture, false);
    const int sizes[] = {48, -4096, 100000, 32, 32, 32};
    uint64_t block[COUNT_OF(sizes)];
    put_chunks(&fixture.mock, MOCK_HEAP, MOCK_HEAP_END, sizes, COUNT_OF(sizes), block);
    /* A thread's cache, whose links are scrambled with their own addresses. */
    mock_word(&fixture.mock, block[3], block[4] ^ block[3] >> 12);
    mock_word(&fixture.mock, block[4], block[4] >> 12);
    mock_word(&fixture.mock, block[3] + WORD, 0x5eed);
    mock_word(&fixture.mock, block[4] + WORD, 0x5eed);
    mock_word(&fixture.mock, block[5], block[5] >> 12); /* handed out, and not yet written */
    const struct blocks *blocks = find(&fixture);
    const uint64_t usable[] = {40, 0, 99992, 0, 0, 24};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(blocks_size_at(blocks, block[i]), usable[i]);
    assert_null(blocks_get(blocks, block[0]).pool);
    assert_string_equal(allocator_at(blocks, MOCK_HEAP_END - 1), "glibc");
    struct allocator_usage usage = blocks_usage(blocks, ALLOCATOR_MALLOC);
    assert_int_equal(usage.in_use, 48 + 100000 + 32);
    assert_int_equal(usage.held, MOCK_HEAP_BYTES);
}

TEST(an_arenas_heap_ends_where_its_header_says)
{
    FIXTURE(fixture, false);
    uint64_t block;
    mock_write(&fixture.mock, MOCK_HEAP, (uint64_t[]){MOCK_HEAP + 48, 0, MIB}, 3 * WORD);
    put_chunks(&fixture.mock, MOCK_HEAP + 2256, MOCK_HEAP + MIB, (int[]){2000}, 1, &block);
    assert_int_equal(blocks_size_at(find(&fixture), block), 1992);
    assert_string_equal(allocator_at(&fixture.blocks, MOCK_HEAP + MIB), "none");
    mock_word(&fixture.mock, MOCK_HEAP + 2 * WORD, 2 * MOCK_HEAP_BYTES);
    assert_int_equal(find(&fixture)->starts.count, 0);
}

TEST(a_chain_goes_on_after_a_chunk_that_a_thread_was_dividing)
{
    int sizes[60];
    uint64_t block[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] = 4000;
    FIXTURE(fixture, false);
    put_chunks(&fixture.mock, MOCK_HEAP, MOCK_HEAP_END, sizes, COUNT_OF(sizes), block);
    mock_word(&fixture.mock, block[30] - WORD, 1008 | PREVIOUS_IN_USE); /* the rest has no header */
    assert_int_equal(find(&fixture)->starts.count, 59);
    assert_int_equal(blocks_size_at(&fixture.blocks, block[59]), 3992);
    mock_word(&fixture.mock, block[3] - WORD, PREVIOUS_IN_USE); /* too soon to be a heap at all */
    assert_int_equal(find(&fixture)->starts.count, 0);
}

TEST(a_mapped_chunk_may_be_a_header_short_of_its_mapping)
{
    FIXTURE(fixture, false);
    mock_word(&fixture.mock, MOCK_HEAP + WORD, (MIB - CHUNK_HEADER) | IS_MAPPED);
    assert_int_equal(blocks_size_at(find(&fixture), MOCK_HEAP + CHUNK_HEADER), MIB - 3 * WORD);
    assert_int_equal(blocks_usage(&fixture.blocks, ALLOCATOR_MALLOC).held, MIB);
    mock_word(&fixture.mock, MOCK_HEAP + WORD, (MIB - 2 * CHUNK_HEADER) | IS_MAPPED);
    assert_int_equal(find(&fixture)->starts.count, 0);
}

/* As memalign leaves a mapping: the first header, and another before the block. */
static void put_aligned_chunk(struct mock *mock, uint64_t block, uint64_t end)
{
    uint64_t chunk = block - CHUNK_HEADER;
    mock_word(mock, MOCK_HEAP + WORD, 2 * MIB | IS_MAPPED);
    mock_write(mock, chunk, (uint64_t[]){chunk - MOCK_HEAP, (end - chunk) | IS_MAPPED}, 2 * WORD);
}

TEST(an_aligned_block_in_a_mapping_starts_where_its_user_has_it)
{
    for (uint64_t alignment = 64; alignment <= MIB; alignment *= 2) {
        /* realloc changes the second header alone. */
        for (uint64_t length = 3 * MIB / 2; length <= 3 * MIB; length += MIB / 2) {
            FIXTURE(fixture, false);
            put_aligned_chunk(&fixture.mock, MOCK_HEAP + alignment, MOCK_HEAP + length);
            assert_int_equal(blocks_size_at(find(&fixture), MOCK_HEAP + alignment),
                             length - alignment);
            assert_int_equal(fixture.blocks.starts.count, 1);
            assert_int_equal(blocks_usage(&fixture.blocks, ALLOCATOR_MALLOC).held, length);
        }
    }
}

TEST(a_block_whose_first_page_was_never_written_is_unanchored)
{
    FIXTURE(fixture, false);
    put_aligned_chunk(&fixture.mock, MOCK_HEAP + PAGE_BYTES, MOCK_HEAP + 2 * MIB);
    forget(&fixture, MOCK_HEAP + PAGE_BYTES, PAGE_BYTES);
    assert_unanchored(find(&fixture), MOCK_HEAP + PAGE_BYTES, 2 * MIB - PAGE_BYTES);
    assert_int_equal(fixture.blocks.starts.count, 0);
    struct allocator_usage usage = blocks_usage(&fixture.blocks, ALLOCATOR_MALLOC);
    assert_int_equal(usage.blocks, 1);
    assert_int_equal(usage.in_use, 2 * MIB - PAGE_BYTES + WORD);
}

/* The only arena, among the program's variables, with every bin empty. Returns its fast bins. */
static uint64_t put_arena(struct mock *mock, uint64_t top, bool is_in_pieces)
{
    uint64_t arena = mock_allocate_static(mock, PAGE_BYTES);
    uint64_t bin = arena + 14 * WORD;
    mock_put(mock, arena + 4, is_in_pieces ? 2 : 0, 4);
    mock_word(mock, bin - 2 * WORD, top);
    for (int i = 0; i < 127; i++, bin += 2 * WORD)
        mock_write(mock, bin, (uint64_t[]){bin - CHUNK_HEADER, bin - CHUNK_HEADER}, 2 * WORD);
    mock_word(mock, bin + 2 * WORD, arena);
    return arena + 2 * WORD;
}

TEST(plain_links_free_only_the_chunks_that_an_arena_or_a_cache_leads_to)
{
    FIXTURE(fixture, false);
    struct mock *mock = &fixture.mock;
    const int sizes[] = {656, 48, 48, 48, 48, 48, 48};
    uint64_t block[COUNT_OF(sizes)];
    put_chunks(mock, MOCK_HEAP, MOCK_HEAP_END, sizes, COUNT_OF(sizes), block);
    mock_word(mock, put_arena(mock, block[6] + 32, false) + WORD, block[1] - CHUNK_HEADER);
    mock_word(mock, block[1], block[2] - CHUNK_HEADER);
    mock_word(mock, block[2], block[1] - CHUNK_HEADER); /* freed twice */
    mock_put(mock, block[0] + 2, 2, 2);
    mock_word(mock, block[0] + 128 + WORD, block[3]);
    mock_word(mock, block[3], block[4]);
    mock_word(mock, block[5], block[6] - CHUNK_HEADER); /* the program's own list */
    const uint64_t usable[] = {648, 0, 0, 0, 0, 40, 40};
    find(&fixture);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(blocks_size_at(&fixture.blocks, block[i]), usable[i]);
    assert_int_equal(blocks_usage(&fixture.blocks, ALLOCATOR_MALLOC).cached, 2 * 48);
}

TEST(a_main_heap_in_pieces_is_found_inside_a_mapping_and_its_top_is_free)
{
    FIXTURE(fixture, false);
    uint64_t old[2];
    uint64_t new[1];
    put_chunks(&fixture.mock, MOCK_HEAP + 2 * MIB, MOCK_HEAP + 3 * MIB, (int[]){(int)MIB - 32, 16},
               2, old);
    put_chunks(&fixture.mock, MOCK_HEAP + MIB, MOCK_HEAP + 2 * MIB, (int[]){4000}, 1, new);
    assert_int_equal(find(&fixture)->starts.count, 0);
    put_arena(&fixture.mock, MOCK_HEAP + MIB + 4000, true);
    assert_int_equal(find(&fixture)->starts.count, 2);
    assert_int_equal(blocks_size_at(&fixture.blocks, old[0]), MIB - 40);
    assert_int_equal(blocks_size_at(&fixture.blocks, new[0]), 3992);
    assert_int_equal(blocks_usage(&fixture.blocks, ALLOCATOR_MALLOC).held, 2 * MIB);
}

TEST(a_main_heap_that_starts_within_a_page_is_found_from_its_top)
{
    FIXTURE(fixture, false);
    uint64_t block;
    mock_write(&fixture.mock, MOCK_HEAP, "glibc.malloc.arena_max=2", 25);
    put_chunks(&fixture.mock, MOCK_HEAP + 48, MOCK_HEAP_END, (int[]){4000}, 1, &block);
    put_arena(&fixture.mock, MOCK_HEAP + 4048, false);
    assert_int_equal(blocks_size_at(find(&fixture), block), 3992);
}

TEST(what_looks_like_a_pool_inside_a_mapped_chunk_is_its_data)
{
    FIXTURE(fixture, false);
    uint64_t chunk = MOCK_HEAP + MIB;
    put_pool(&fixture, chunk + 64 * KIB, 32, 10, 0);
    mock_word(&fixture.mock, chunk + WORD, MIB | IS_MAPPED);
    assert_int_equal(blocks_size_at(find(&fixture), chunk + CHUNK_HEADER), MIB - CHUNK_HEADER);
    assert_int_equal(fixture.blocks.starts.count, 1);
    mock_word(&fixture.mock, chunk + WORD, MOCK_HEAP_BYTES | IS_MAPPED); /* more than is mapped */
    assert_int_equal(find(&fixture)->starts.count, 10);
}

/* A segment of mimalloc's whose second slice is a page with 20 blocks of 1 KiB. Returns the page's
 * record. */
static uint64_t put_segment(struct fixture *fixture)
{
    const struct layout *layout = &fixture->layout;
    struct mock *mock = &fixture->mock;
    mock_word(mock, MOCK_HEAP + layout->segment_size, MIB);
    mock_word(mock, MOCK_HEAP + layout->segment_slice_total, MIB / layout->segment_slice_bytes);
    mock_word(mock, MOCK_HEAP + layout->segment_slice_entries, MIB / layout->segment_slice_bytes);
    mock_word(mock, MOCK_HEAP + layout->segment_info_slices, 1);
    uint64_t page = MOCK_HEAP + layout->segment_slices + layout->page_size;
    mock_put(mock, page + layout->page_slice_count, 1, 4);
    mock_put(mock, page + layout->page_used, 17, 4);
    mock_put(mock, page + layout->page_capacity, 20, 2);
    mock_put(mock, page + layout->page_block_size, KIB, 4);
    if (layout->page_start != ABSENT)
        mock_word(mock, page + layout->page_start, MOCK_HEAP + layout->segment_slice_bytes);
    return page;
}

static void assert_page_is_read(const struct layout *layout)
{
    FIXTURE(fixture, true);
    fixture.layout = *layout;
    uint64_t page = put_segment(&fixture);
    uint64_t first = MOCK_HEAP + layout->segment_slice_bytes;
    mock_word(&fixture.mock, page + layout->page_free, first + KIB);
    mock_word(&fixture.mock, page + layout->page_local_free, first + 2 * KIB);
    mock_word(&fixture.mock, page + layout->page_thread_free, (first + 3 * KIB) | 1);
    const struct blocks *blocks = find(&fixture);
    for (uint64_t i = 0; i <= 20; i++)
        assert_int_equal(blocks_size_at(blocks, first + i * KIB),
                         (i >= 1 && i <= 3) || i == 20 ? 0 : KIB);
    assert_true(blocks_get(blocks, first).pool->without_objects);
    assert_string_equal(allocator_at(blocks, MOCK_HEAP + MIB - 1), "mimalloc");

    mock_put(&fixture.mock, page + layout->page_capacity, 60000, 2); /* more than fit */
    assert_int_equal(find(&fixture)->starts.count, 0);
}

TEST(a_page_of_mimallocs_has_the_blocks_that_none_of_its_three_lists_has)
{
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(0, &layouts);
    vec_each (layout, &layouts)
        if (layout->free_threaded)
            assert_page_is_read(layout);
}

TEST(a_freed_huge_segment_does_not_hide_one_that_is_now_inside_it)
{
    FIXTURE(fixture, true);
    const struct layout *layout = &fixture.layout;
    fixture.layout.segment_alignment = 2 * MIB;
    uint64_t page = put_segment(&fixture);
    uint64_t inner = MOCK_HEAP + 2 * MIB;
    if (layout->page_start != ABSENT)
        mock_word(&fixture.mock, page + layout->page_start, inner + layout->segment_slice_bytes);
    mock_write(&fixture.mock, inner, mock_at(&fixture.mock, MOCK_HEAP, PAGE_BYTES), PAGE_BYTES);
    mock_put(&fixture.mock, page + layout->page_used, 0, 2);
    mock_word(&fixture.mock, MOCK_HEAP + layout->segment_size, 4 * MIB);
    mock_word(&fixture.mock, MOCK_HEAP + layout->segment_slice_total, 64);
    assert_int_equal(blocks_size_at(find(&fixture), inner + layout->segment_slice_bytes), KIB);
}

/* Random bits, small numbers, sizes, and pointers: near, aligned, and into the program. */
static uint64_t noise(uint64_t *seed, uint64_t address)
{
    const uint64_t values[] = {
        hash_mix(++*seed),
        0,
        random_below(seed, 8),
        (uint64_t)1 << random_below(seed, 24),
        address + random_below(seed, 64) * WORD,
        MOCK_HEAP + random_below(seed, 64) * 64 * KIB,
        MOCK_PROGRAM + random_below(seed, 1000) * WORD,
    };
    return values[random_below(seed, COUNT_OF(values))];
}

TEST(data_is_taken_for_no_copy_of_an_allocator)
{
    FIXTURE(fixture, false);
    for (uint64_t round = 0, seed = 0; round < 300; round++) {
        for (uint64_t slice = MOCK_HEAP; slice < MOCK_HEAP_END; slice += 64 * KIB)
            for (uint64_t at = slice; at < slice + 512; at += WORD)
                mock_word(&fixture.mock, at, noise(&seed, at));
        find(&fixture);
        vec_each (usage, &fixture.blocks.usage)
            assert_false(usage->is_copy && usage->held > 0);
    }
}

TEST(each_build_has_only_its_own_allocator_of_objects)
{
    FIXTURE(fixture, true);
    put_pool(&fixture, MOCK_HEAP, 32, 10, 0);
    assert_int_equal(find(&fixture)->starts.count, 0);
}

/* A malloc like jemalloc, in that its record is far from its memory: a mark, and the address of a
 * mebibyte that has one block. A block's size is in the two words before it. */
#define TOY_MARK 0x746f79

static uint64_t toy_usable_size(const struct image *image, uint64_t block)
{
    return image_word(image, block - 2 * WORD);
}

static void toy_read(const struct block_reader *reader, uint64_t page)
{
    if (image_word(reader->image, page) != TOY_MARK)
        return;
    uint64_t start = image_word(reader->image, page + WORD);
    block_reader_hold(reader, (struct range){start, start + MIB});
    block_reader_add(reader, start + 2 * WORD, toy_usable_size(reader->image, start + 2 * WORD));
}

static const struct allocator toy = {.name = "toy",
                                     .role = ALLOCATOR_MALLOC,
                                     .overhead = 2 * WORD,
                                     .read = toy_read,
                                     .usable_size = toy_usable_size};

TEST(one_more_row_is_all_that_another_allocator_takes)
{
    const struct allocator *table[16] = {&toy};
    for (size_t i = 0; allocator_table[i] != NULL; i++)
        table[i + 1] = allocator_table[i];
    FIXTURE(fixture, false);
    uint64_t own = MOCK_HEAP + 2 * MIB;
    mock_write(&fixture.mock, MOCK_PROGRAM, (uint64_t[]){TOY_MARK, own}, 2 * WORD);
    mock_word(&fixture.mock, own, 500000);
    mock_word(&fixture.mock, own + PAGE_BYTES + WORD, PAGE_BYTES | IS_MAPPED); /* only data */
    mock_word(&fixture.mock, MOCK_HEAP + WORD, PAGE_BYTES | IS_MAPPED);
    const struct blocks *blocks = find_with(&fixture, table);
    assert_int_equal(blocks->starts.count, 2);
    assert_int_equal(blocks_size_at(blocks, own + 2 * WORD), 500000);
    assert_ptr_equal(blocks_get(blocks, own + 2 * WORD).allocator, &toy);
    assert_string_equal(blocks_get(blocks, MOCK_HEAP + CHUNK_HEADER).allocator->name, "glibc");
    assert_int_equal(blocks_usage(blocks, ALLOCATOR_MALLOC).held, MIB + PAGE_BYTES);
    assert_string_equal(blocks_identify_malloc(blocks).name, "toy");
}

static void assert_malloc(const char *program, uint64_t chunks, uint64_t size, const char *name,
                          bool is_read)
{
    CLEANUP(fixture_close) struct fixture fixture;
    fixture_open(&fixture, false, program);
    for (uint64_t i = 0; i < chunks; i++)
        mock_word(&fixture.mock, MOCK_HEAP + i * size + WORD, size | IS_MAPPED);
    struct process_malloc found = blocks_identify_malloc(find(&fixture));
    assert_string_equal(found.name, name);
    assert_int_equal(found.is_read, is_read);
}

TEST(a_loaded_malloc_is_the_processes_only_if_the_c_librarys_is_idle)
{
    assert_malloc("/usr/bin/python3", 1, PAGE_BYTES, "glibc", true);
    assert_malloc("/usr/lib/libjemalloc.so.2", 1, PAGE_BYTES, "jemalloc", false);
    assert_malloc("/usr/lib/libjemalloc.so.2", 1, MIB, "jemalloc", false);
    assert_malloc("/usr/lib/libjemalloc.so.2", 100, PAGE_BYTES, "glibc", true);
    assert_malloc("/usr/bin/python3", 0, 0, "unknown", false);
}

TEST(whatever_the_damage_blocks_are_mapped_and_do_not_overlap)
{
    uint64_t found = 0;
    for (uint64_t round = 0, seed = 0; round < 300; round++) {
        FIXTURE(fixture, round % 3 == 0);
        uint64_t block[5];
        struct range records = {MOCK_HEAP, MOCK_HEAP + 400};
        if (round % 3 == 0)
            records.end = put_segment(&fixture) + fixture.layout.page_size;
        else if (round % 3 == 1)
            put_pool(&fixture, MOCK_HEAP, 32, 10, MOCK_HEAP + POOL_HEADER);
        else
            put_chunks(&fixture.mock, MOCK_HEAP, MOCK_HEAP_END, (int[]){32, 48, -64, 32, 96}, 5,
                       block);
        for (int i = 0; i < 8; i++)
            mock_damage(&fixture.mock, records, &seed);
        assert_blocks_are_sound(find(&fixture));
        found += fixture.blocks.starts.count;
    }
    assert_true(found > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_has_the_blocks_that_were_handed_out_and_are_on_no_list),
        cmocka_unit_test(an_arena_has_the_blank_pages_after_its_pools),
        cmocka_unit_test(a_free_list_that_goes_astray_frees_nothing),
        cmocka_unit_test(a_header_that_contradicts_itself_is_no_pool),
        cmocka_unit_test(the_main_heap_has_the_chunks_that_are_neither_free_nor_cached),
        cmocka_unit_test(an_arenas_heap_ends_where_its_header_says),
        cmocka_unit_test(a_chain_goes_on_after_a_chunk_that_a_thread_was_dividing),
        cmocka_unit_test(a_mapped_chunk_may_be_a_header_short_of_its_mapping),
        cmocka_unit_test(an_aligned_block_in_a_mapping_starts_where_its_user_has_it),
        cmocka_unit_test(a_block_whose_first_page_was_never_written_is_unanchored),
        cmocka_unit_test(plain_links_free_only_the_chunks_that_an_arena_or_a_cache_leads_to),
        cmocka_unit_test(a_main_heap_in_pieces_is_found_inside_a_mapping_and_its_top_is_free),
        cmocka_unit_test(a_main_heap_that_starts_within_a_page_is_found_from_its_top),
        cmocka_unit_test(what_looks_like_a_pool_inside_a_mapped_chunk_is_its_data),
        cmocka_unit_test(a_page_of_mimallocs_has_the_blocks_that_none_of_its_three_lists_has),
        cmocka_unit_test(a_freed_huge_segment_does_not_hide_one_that_is_now_inside_it),
        cmocka_unit_test(data_is_taken_for_no_copy_of_an_allocator),
        cmocka_unit_test(each_build_has_only_its_own_allocator_of_objects),
        cmocka_unit_test(one_more_row_is_all_that_another_allocator_takes),
        cmocka_unit_test(a_loaded_malloc_is_the_processes_only_if_the_c_librarys_is_idle),
        cmocka_unit_test(whatever_the_damage_blocks_are_mapped_and_do_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
