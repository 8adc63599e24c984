/* Reading the copies of mimalloc that aren't CPython's, whole and damaged, out of made-up memory.
 * Each has one page, with 20 blocks handed out. Offsets are as the releases' headers give them. */
#include "tests/unit/mock_blocks.h"

#define SLICE (64 * KIB)
#define PAGE (MOCK_HEAP + SLICE)
#define SIZE 48
#define SECRET 0x5ec2e75ec2e75ec1
#define THREAD 0x7777
#define OWNER (MOCK_PROGRAM + PAGE_BYTES)

struct page_fields {
    int bytes, capacity, used, size, start, free, local_free, thread_free, heap;
};

static const struct page_fields page_1 = {64, 2, 16, 20, 0, 8, 24, 32, 40};
static const struct page_fields page_2 = {80, 10, 24, 28, 0, 16, 32, 40, 48};
static const struct page_fields page_2_late = {96, 10, 32, 40, 48, 16, 24, 56, 64};
static const struct page_fields page_3 = {120, 18, 16, 40, 48, 8, 24, 32, 64};
static const struct page_fields page_3_late = {112, 18, 16, 40, 0, 8, 24, 32, 64};

/* The second to fourth blocks are free, each on one of the lists. */
static void put_page(struct mock *mock, const struct page_fields *fields, uint64_t record,
                     uint64_t first)
{
    mock_put(mock, record + fields->capacity, 20 | (SLICE - first % SLICE) / SIZE << 16, 4);
    mock_put(mock, record + fields->used, 18, 2);
    mock_put(mock, record + fields->size, SIZE, 4);
    if (fields->start != 0)
        mock_word(mock, record + fields->start, first);
    mock_word(mock, record + fields->free, first + SIZE);
    mock_word(mock, record + fields->local_free, first + 2 * SIZE);
    mock_word(mock, record + fields->thread_free, (first + 3 * SIZE) | 1);
    mock_word(mock, record + fields->heap, OWNER);
}

static void assert_page(const struct blocks *blocks, uint64_t first)
{
    for (uint64_t i = 0; i <= 20; i++)
        assert_int_equal(blocks_size_at(blocks, first + i * SIZE),
                         (i >= 1 && i <= 3) || i == 20 ? 0 : SIZE);
    assert_int_equal(blocks->starts.count, 17);
    assert_int_equal(blocks_get(blocks, first).allocator->role, ALLOCATOR_MALLOC);
    assert_string_equal(allocator_at(blocks, ROUND_DOWN(first, SLICE)), "mimalloc");
    assert_ptr_equal(vec_last(&blocks->usage)->home, blocks->image->source->binaries.items);
}

static const struct release {
    int cookie, thread, records;
    int size, total, info, entries, shift;
    const struct page_fields *page;
    uint64_t gap; /* before the first block */
    uint64_t delayed;
} releases[] = {
    {88, 104, 120, 72, 0, 80, 64, 96, &page_1, 0, 2840},              /* 1.7.3 */
    {320, 352, 368, 0, 328, 336, 360, 0, &page_2, 128, 2840},         /* 2.0.6 */
    {216, 256, 264, 0, 224, 232, 248, 0, &page_2, 384, 2840},         /* 2.0.9 */
    {216, 256, 264, 32, 224, 232, 248, 0, &page_2, 3 * SIZE, 2840},   /* 2.1.2 */
    {216, 256, 264, 32, 224, 232, 248, 0, &page_2_late, 3 * SIZE, 8}, /* 2.1.7 */
    {224, 280, 288, 32, 248, 256, 272, 0, &page_2_late, 3 * SIZE, 8}, /* 2.2.4 */
};

/* Returns the page's record. A segment of 1.x is all of the heap, and one of 2.x a quarter. */
static uint64_t put_segment(struct mock *mock, const struct release *release)
{
    uint64_t bytes = (uint64_t)release->page->bytes;
    uint64_t record = MOCK_HEAP + release->records + bytes;
    uint64_t slices = release->shift != 0 ? 64 : 16;
    mock_word(mock, MOCK_PROGRAM + 80, SECRET);
    mock_word(mock, MOCK_HEAP + release->cookie, SECRET ^ MOCK_HEAP);
    mock_word(mock, MOCK_HEAP + release->thread, THREAD);
    mock_word(mock, MOCK_HEAP + release->entries, slices);
    if (release->size != 0)
        mock_word(mock, MOCK_HEAP + release->size, slices * SLICE);
    if (release->shift != 0) {
        mock_word(mock, MOCK_HEAP + release->shift, 16);
        mock_word(mock, MOCK_HEAP + release->info, 4352);
        for (uint64_t i = 0; i < slices; i++)
            mock_put(mock, record + (i - 1) * bytes, i, 1);
    } else {
        mock_word(mock, MOCK_HEAP + release->total, slices);
        mock_word(mock, MOCK_HEAP + release->info, 1);
        for (uint64_t i = 0; i < 3; i++)
            mock_put(mock, record + (i - 1) * bytes, i < 2 ? 1 : slices - 2, 4);
    }
    put_page(mock, release->page, record, PAGE + release->gap);
    return record;
}

TEST(a_segment_is_read_by_the_layout_that_its_pages_agree_with)
{
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        FIXTURE(fixture, false);
        put_segment(&fixture.mock, &releases[i]);
        assert_page(find(&fixture), PAGE + releases[i].gap);
        assert_string_equal(allocator_at(&fixture.blocks, MOCK_HEAP), "mimalloc");
    }
}

TEST(a_huge_block_of_release_1_has_the_rest_of_its_segment)
{
    const struct release *release = &releases[0];
    for (uint64_t shift = 22; shift <= 23; shift++) {
        FIXTURE(fixture, false);
        struct mock *mock = &fixture.mock;
        put_segment(mock, release);
        uint64_t record = MOCK_HEAP + release->records;
        mock_word(mock, MOCK_HEAP + release->entries, 1);
        mock_word(mock, MOCK_HEAP + release->shift, shift);
        mock_word(mock, MOCK_HEAP + release->info, 256);
        /* With a large alignment, a segment doesn't end with a page. */
        mock_word(mock, MOCK_HEAP + release->size, MOCK_HEAP_BYTES - 256);
        mock_put(mock, record + page_1.capacity, 1 | 1 << 16, 4);
        mock_put(mock, record + page_1.used, 1, 4);
        mock_put(mock, record + page_1.size, 64 * MIB, 4); /* the most that the field is given */
        assert_int_equal(blocks_size_at(find(&fixture), MOCK_HEAP + 256), MOCK_HEAP_BYTES - 512);
    }
}

TEST(a_segment_is_left_alone_without_its_secret_or_with_pages_that_disagree)
{
    for (size_t i = 0; i < 2 * COUNT_OF(releases); i++) {
        FIXTURE(fixture, false);
        const struct release *release = &releases[i / 2];
        uint64_t record = put_segment(&fixture.mock, release);
        /* A hardened build scrambles its links. */
        mock_word(&fixture.mock, i % 2 ? MOCK_PROGRAM + 80 : record + release->page->free, ~SECRET);
        assert_int_equal(find(&fixture)->starts.count, 0);
        assert_string_equal(allocator_at(&fixture.blocks, MOCK_HEAP), "none");
    }
}

TEST(a_block_that_waits_in_its_heaps_list_is_free)
{
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        FIXTURE(fixture, false);
        put_segment(&fixture.mock, &releases[i]);
        uint64_t first = PAGE + releases[i].gap;
        mock_write(&fixture.mock, OWNER + releases[i].delayed, (uint64_t[]){first, THREAD},
                   2 * WORD);
        mock_word(&fixture.mock, first, first + 5 * SIZE);
        mock_word(&fixture.mock, first + 5 * SIZE, first); /* round */
        assert_int_equal(find(&fixture)->starts.count, 15);
        assert_int_equal(blocks_size_at(&fixture.blocks, first + 5 * SIZE), 0);
        mock_word(&fixture.mock, OWNER + releases[i].delayed + WORD, THREAD + 1);
        assert_page(find(&fixture), first);
    }
}

TEST(the_copy_beside_pythons_runtime_is_pythons)
{
    FIXTURE(fixture, true);
    AUTO_VEC vec_layout layouts = {0};
    layout_candidates(0, &layouts);
    vec_each (layout, &layouts)
        if (layout->page_size == page_2.bytes)
            fixture.layout = *layout;
    fixture.layout.has_objects_in_mimalloc = true;
    put_segment(&fixture.mock, &releases[3]);
    uint64_t first = PAGE + releases[3].gap;
    assert_page(find(&fixture), first);
    mock_write(&fixture.mock, MOCK_PROGRAM + 800, "xdebugpy", WORD);
    assert_int_equal(blocks_size_at(find(&fixture), first), SIZE);
    assert_int_equal(blocks_get(&fixture.blocks, first).allocator->role, ALLOCATOR_PYTHON);
}

static const struct arena_release {
    int slice_count, free_slices, records;
    const struct page_fields *page;
} arena_releases[] = {
    {32, 80, 0, &page_3},         /* 3.1.5 */
    {40, 88, 0, &page_3},         /* 3.2.8 */
    {40, 104, 136, &page_3},      /* 3.3.2 */
    {40, 104, 136, &page_3_late}, /* 3.4.1 */
};

/* A record of release 3 ends with where its memory is from. */
static void put_page_3(struct mock *mock, const struct page_fields *fields, uint64_t record,
                       uint64_t first, const uint64_t origin[3])
{
    put_page(mock, fields, record, first);
    if (fields->start == 0)
        mock_put(mock, record + 48, (first - record) / WORD, 4);
    mock_write(mock, record + fields->bytes - 3 * WORD, origin, 3 * WORD);
}

/* An arena of a mebibyte. Returns the page's record; its blocks start 128 bytes in. */
static uint64_t put_arena(struct mock *mock, const struct arena_release *release)
{
    mock_word(mock, MOCK_HEAP + 24, OWNER);
    mock_write(mock, MOCK_HEAP + release->slice_count, (uint64_t[]){16, 1}, 2 * WORD);
    mock_word(mock, MOCK_HEAP + release->free_slices, MOCK_HEAP + 768);
    mock_word(mock, MOCK_HEAP + 768, 1);
    uint64_t record = PAGE;
    if (release->records != 0) {
        mock_word(mock, MOCK_HEAP + release->records, MOCK_HEAP + PAGE_BYTES);
        record = MOCK_HEAP + PAGE_BYTES + release->page->bytes;
    }
    put_page_3(mock, release->page, record, PAGE + 128,
               (uint64_t[]){MOCK_HEAP, 1 | (uint64_t)1 << 32, 7});
    return record;
}

TEST(an_arena_has_the_pages_whose_records_name_their_own_slices)
{
    for (size_t i = 0; i < COUNT_OF(arena_releases); i++) {
        FIXTURE(fixture, false);
        uint64_t record = put_arena(&fixture.mock, &arena_releases[i]);
        mock_write(&fixture.mock, PAGE + SLICE, mock_at(&fixture.mock, record, 120), 120);
        assert_page(find(&fixture), PAGE + 128);
        assert_int_equal(blocks_usage(&fixture.blocks, ALLOCATOR_MALLOC).held, MIB);

        mock_put(&fixture.mock, record + 16, 0, 2); /* freed */
        assert_int_equal(find(&fixture)->starts.count, 0);
        assert_string_equal(allocator_at(&fixture.blocks, PAGE), "mimalloc");
    }
}

TEST(an_arena_whose_records_are_of_another_layout_is_left_alone)
{
    FIXTURE(fixture, false);
    struct page_fields longer = page_3;
    longer.bytes += 2 * WORD;
    put_arena(&fixture.mock, &(struct arena_release){40, 88, 0, &longer});
    assert_string_equal(allocator_at(find(&fixture), PAGE), "none");
}

TEST(a_page_can_have_a_mapping_to_itself)
{
    for (size_t i = 0; i < COUNT_OF(arena_releases); i++) {
        FIXTURE(fixture, false);
        put_page_3(&fixture.mock, arena_releases[i].page, PAGE, PAGE + 128,
                   (uint64_t[]){PAGE, SLICE, 4});
        assert_page(find(&fixture), PAGE + 128);
        assert_string_equal(allocator_at(&fixture.blocks, PAGE + SLICE), "none");
    }
}

TEST(the_map_of_pages_is_held)
{
    FIXTURE(fixture, false);
    uint64_t record = put_arena(&fixture.mock, &arena_releases[2]);
    uint64_t map = MOCK_HEAP + MIB;
    uint64_t table = MOCK_HEAP_END - SLICE;
    mock_word(&fixture.mock, MOCK_PROGRAM + 80, map);
    mock_word(&fixture.mock, map + (PAGE >> 29) * WORD, table);
    assert_string_equal(allocator_at(find(&fixture), map), "none");
    mock_word(&fixture.mock, table + WORD, record);
    assert_string_equal(allocator_at(find(&fixture), map + (PAGE >> 29) * WORD), "mimalloc");
    assert_string_equal(allocator_at(&fixture.blocks, table), "mimalloc");
    assert_string_equal(allocator_at(&fixture.blocks, table - 1), "none");
}

TEST(whatever_the_damage_blocks_are_mapped_and_do_not_overlap)
{
    uint64_t found = 0;
    for (uint64_t round = 0, seed = 0; round < 600; round++) {
        FIXTURE(fixture, false);
        uint64_t record =
            round % 2
                ? put_segment(&fixture.mock, &releases[round / 2 % COUNT_OF(releases)])
                : put_arena(&fixture.mock, &arena_releases[round / 2 % COUNT_OF(arena_releases)]);
        for (int i = 0; i < 2; i++) {
            mock_damage(&fixture.mock, (struct range){MOCK_HEAP, MOCK_HEAP + 400}, &seed);
            mock_damage(&fixture.mock, (struct range){record, record + 120}, &seed);
        }
        assert_blocks_are_sound(find(&fixture));
        found += fixture.blocks.starts.count;
    }
    assert_true(found > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_is_read_by_the_layout_that_its_pages_agree_with),
        cmocka_unit_test(a_huge_block_of_release_1_has_the_rest_of_its_segment),
        cmocka_unit_test(a_segment_is_left_alone_without_its_secret_or_with_pages_that_disagree),
        cmocka_unit_test(a_block_that_waits_in_its_heaps_list_is_free),
        cmocka_unit_test(the_copy_beside_pythons_runtime_is_pythons),
        cmocka_unit_test(an_arena_has_the_pages_whose_records_name_their_own_slices),
        cmocka_unit_test(an_arena_whose_records_are_of_another_layout_is_left_alone),
        cmocka_unit_test(a_page_can_have_a_mapping_to_itself),
        cmocka_unit_test(the_map_of_pages_is_held),
        cmocka_unit_test(whatever_the_damage_blocks_are_mapped_and_do_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
