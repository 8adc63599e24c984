/* The registry of pieces, and the estimates in memory whose allocator can't be read. */
#include "dumper/native/estimates.h"
#include "tests/unit/mock.h"

#define START(mock, registry)                                                                      \
    CLEANUP(mock_close) struct mock mock;                                                          \
    mock_open(&(mock), "/usr/bin/python3");                                                        \
    vec_push(&(mock).image.written, (struct range){MOCK_HEAP, MOCK_HEAP + 2 * MIB});               \
    CLEANUP(registry_free) struct registry registry;                                               \
    registry_init(&(registry), &(struct blocks){.image = &(mock).image})

static const struct piece *piece_at(const struct registry *registry, uint64_t address)
{
    uint32_t piece = registry_find(registry, address);
    assert_int_not_equal(piece, NONE);
    return &registry->pieces.items[piece];
}

TEST(a_piece_has_only_the_bytes_that_were_written)
{
    START(mock, registry);
    registry_add(&registry, PIECE_BLOCK, (struct range){MOCK_HEAP + 16, MOCK_HEAP + 40}, WORD);
    registry_add(&registry, PIECE_BLOCK, (struct range){MOCK_HEAP + 64, MOCK_HEAP + 67}, 4);
    registry_add(&registry, PIECE_BLOCK, (struct range){MOCK_HEAP + MIB, MOCK_HEAP + 900 * GIB}, 0);
    registry_index(&registry);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + 16)->resident, 32);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + 64)->resident, 7);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + 800 * GIB)->resident, MIB);
}

TEST(any_address_finds_the_piece_that_has_it_and_no_two_overlap)
{
    START(mock, registry);
    uint64_t seed = 0;
    for (int i = 0; i < 3000; i++) {
        uint64_t start = MOCK_HEAP + random_below(&seed, 2 * MOCK_HEAP_BYTES / WORD) * WORD;
        uint64_t length = WORD << random_below(&seed, 12);
        registry_add(&registry, PIECE_BLOCK, (struct range){start, start + length}, 0);
    }
    registry_index(&registry);
    const struct piece *pieces = registry.pieces.items;
    assert_in_range(registry.pieces.count, 1000, 2999);
    for (uint32_t i = 1; i < registry.pieces.count; i++) {
        assert_true(pieces[i - 1].end <= pieces[i].start);
        assert_int_equal(registry_find(&registry, pieces[i].start), i);
        assert_int_equal(registry_find(&registry, pieces[i].end - 1), i);
        assert_int_equal(registry_find(&registry, pieces[i].start - 1),
                         pieces[i - 1].end == pieces[i].start ? i - 1 : NONE);
    }
    assert_int_equal(registry_find(&registry, MOCK_NOWHERE), NONE);
    assert_int_equal(registry_find(&registry, UINT64_MAX), NONE);
}

TEST(a_mapping_that_the_kernel_has_split_is_one_piece)
{
    START(mock, registry);
    mappings_parse(&mock.source.mappings,
                   "7f1000000000-7f1000004000 r--s 0 8:1 7 /data/rows\n"
                   "7f1000004000-7f1000008000 rw-s 4000 8:1 7 /data/rows\n"
                   "7f1000008000-7f100000c000 r--s 0 8:1 7 /data/rows\n"
                   "7f100000c000-7f1000010000 rw-s 0 0:1 9 /dev/zero (deleted)\n");
    AUTO_VEC vec_residency residency = {0};
    for (uint64_t i = 0; i < 4; i++)
        vec_push(&residency,
                 (struct residency){0x7f1000000000 + i * 0x4000, .resident = (i + 1) * PAGE_BYTES});
    registry_add_mappings(&registry, &residency);
    registry_index(&registry);
    assert_int_equal(registry.pieces.count, 3);
    assert_int_equal(piece_at(&registry, 0x7f1000000000)->resident, 3 * PAGE_BYTES);
    assert_int_equal(piece_at(&registry, 0x7f1000008000)->kind, PIECE_FILE);
    assert_int_equal(piece_at(&registry, 0x7f100000c000)->kind, PIECE_SHARED_MEMORY);
}

/* Cuts the heap where the program's variables point, which are these offsets into it. */
static void estimate(struct mock *mock, struct registry *registry, const uint64_t *offsets,
                     size_t count, uint64_t skipped)
{
    for (size_t i = 0; i < count; i++)
        mock_word(mock, MOCK_PROGRAM + i * WORD, MOCK_HEAP + offsets[i]);
    struct range heap = {MOCK_HEAP, MOCK_HEAP_END};
    const vec_range unread = {.items = &heap, .count = 1};
    struct estimator estimator;
    estimator_init(&estimator, &mock->image, &unread);
    estimator_scan(&estimator, (struct range){MOCK_PROGRAM, MOCK_PROGRAM + PAGE_BYTES});
    estimator_skip(&estimator, MOCK_HEAP + skipped);
    estimator_finish(&estimator, registry);
    registry_index(registry);
}

TEST(an_estimate_reaches_to_the_next_pointers_target_or_object)
{
    START(mock, registry);
    const uint64_t offsets[] = {0, 256 * KIB, 256 * KIB + 8, MIB + 64};
    estimate(&mock, &registry, offsets, COUNT_OF(offsets), MIB);
    assert_int_equal(piece_at(&registry, MOCK_HEAP)->resident, 256 * KIB);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + 256 * KIB)->resident, 768 * KIB);
    assert_int_equal(registry_find(&registry, MOCK_HEAP + MIB), NONE);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + MIB + 64)->resident, MIB - 64);
}

TEST(what_starts_inside_a_page_is_small_unless_it_is_a_large_ones_tail)
{
    START(mock, registry);
    const uint64_t offsets[] = {800, MIB, MIB + 100 * KIB + 800, MIB + 600 * KIB + 800};
    mock_word(&mock, MOCK_HEAP + offsets[3], MOCK_HEAP + offsets[0]);
    estimate(&mock, &registry, offsets, COUNT_OF(offsets), 3 * MIB);
    assert_in_range(piece_at(&registry, MOCK_HEAP + 800)->resident, 1, 64 * KIB);
    assert_false(piece_at(&registry, MOCK_HEAP + 500 * KIB)->may_be_tail);
    assert_true(piece_at(&registry, MOCK_HEAP + offsets[2])->may_be_tail);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + offsets[2])->resident, 500 * KIB);
    assert_false(piece_at(&registry, MOCK_HEAP + offsets[3])->may_be_tail);
}

TEST(a_pointer_just_past_a_length_cuts_before_that)
{
    START(mock, registry);
    const uint64_t offsets[] = {0, 400 + WORD, 800 + WORD, 1200 + WORD};
    mock_word(&mock, MOCK_HEAP + 400, 392);
    mock_word(&mock, MOCK_HEAP + 800, MOCK_HEAP); /* no lengths */
    mock_word(&mock, MOCK_HEAP + 1200, 1);
    estimate(&mock, &registry, offsets, COUNT_OF(offsets), 1600);
    assert_int_equal(piece_at(&registry, MOCK_HEAP)->resident, 400);
    assert_int_equal(piece_at(&registry, MOCK_HEAP + 400)->resident, 1200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_piece_has_only_the_bytes_that_were_written),
        cmocka_unit_test(any_address_finds_the_piece_that_has_it_and_no_two_overlap),
        cmocka_unit_test(a_mapping_that_the_kernel_has_split_is_one_piece),
        cmocka_unit_test(an_estimate_reaches_to_the_next_pointers_target_or_object),
        cmocka_unit_test(what_starts_inside_a_page_is_small_unless_it_is_a_large_ones_tail),
        cmocka_unit_test(a_pointer_just_past_a_length_cuts_before_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
