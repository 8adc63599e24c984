/* Which pages are taken for bulk data, in memory that is all one number but for a few words. */
#include <sys/mman.h>

#include "dumper/capture/sampling.h"
#include "tests/unit/unit.h"

#define START ((uint64_t)0x7f0000000000)
#define DATA ((uint64_t)0x3ff0000000000000)
#define MAPPED 2
#define FOLLOWS_USED 1

struct made {
    struct source source;
    uint64_t filler;  /* or UINT64_MAX for a range of ints */
    struct map index; /* by address, into `words` */
    vec_u64 words;
    struct pages pages;
    vec_range wanted;
    struct sampled sampled;
};

static bool read_made(const struct source *source, uint64_t address, void *bytes, size_t length)
{
    const struct made *made = source->owner;
    for (uint64_t at = address; at < address + length; at += WORD) {
        uint32_t index = map_get(&made->index, at);
        uint64_t word = index != NONE                ? made->words.items[index]
                        : made->filler == UINT64_MAX ? (at - START) / WORD % (2 * MIB)
                                                     : made->filler;
        memcpy((uint8_t *)bytes + (at - address), &word, WORD);
    }
    return true;
}

static void make(struct made *made, uint64_t length, uint64_t filler)
{
    *made =
        (struct made){{.page_size = PAGE_BYTES, .root_fd = -1, .owner = made, .read = read_made},
                      .filler = filler};
    struct mappings *mappings = &made->source.mappings;
    vec_push(&mappings->list, (struct mapping){.start = START,
                                               .end = START + length,
                                               .name = intern_string(&mappings->names, ""),
                                               .protection = PROT_READ | PROT_WRITE});
    vec_push(&made->pages.written, (struct range){START, START + length});
}

static void made_free(struct made *made)
{
    source_free(&made->source);
    map_free(&made->index);
    vec_free(&made->words);
    pages_free(&made->pages);
    vec_free(&made->wanted);
    sampled_free(&made->sampled);
}

#define AUTO_MADE CLEANUP(made_free) struct made

static void put(struct made *made, uint64_t address, uint64_t word)
{
    *map_entry(&made->index, address) = (uint32_t)made->words.count;
    vec_push(&made->words, word);
}

static void put_mapped(struct made *made, uint64_t header, uint64_t size)
{
    put(made, header, 0);
    put(made, header + WORD, size + MAPPED);
}

static uint64_t sample(struct made *made)
{
    sampled_free(&made->sampled);
    sampling_find(&made->source, &made->pages, &made->wanted, &made->sampled);
    return ranges_length(&made->sampled.bulk);
}

static bool is_copied_around(const struct made *made, uint64_t address, uint64_t reach)
{
    return !ranges_overlap(&made->sampled.bulk, (struct range){address - reach, address + reach});
}

TEST(the_ends_of_mapped_blocks_are_copied)
{
    const uint64_t size = 8 * MIB + PAGE_BYTES;
    AUTO_MADE made;
    make(&made, 8 * size, DATA);
    for (uint64_t i = 0; i < 8; i++) /* both ways in which glibc has ended them */
        put_mapped(&made, START + i * size, size - i % 2 * 2 * WORD);
    assert_in_range(sample(&made), 8 * (size - 32 * KIB), 8 * size);
    for (uint64_t i = 0; i <= 8; i++)
        assert_true(is_copied_around(&made, START + i * size, 4 * KIB + 64));
}

TEST(so_are_those_after_the_unused_rest_of_an_arena)
{
    const uint64_t first = START + 10 * MIB + 5 * PAGE_BYTES;
    AUTO_MADE made;
    make(&made, first - START + 64 * MIB, DATA);
    put(&made, START + 8 * MIB, START);
    for (uint64_t at = START + 8 * MIB + SAMPLE_STRIDE; at < first; at += WORD)
        put(&made, at, 0);
    for (uint64_t i = 0; i < 8; i++)
        put_mapped(&made, first + i * 8 * MIB, 8 * MIB);
    assert_true(sample(&made) > 63 * MIB);
    for (uint64_t i = 0; i < 8; i++)
        assert_true(is_copied_around(&made, first + i * 8 * MIB, 4 * KIB));
}

/* Each hidden header would cost another copy, and ints are what looks most like them. */
TEST(every_header_of_a_heap_is_copied_and_so_are_its_free_blocks)
{
    for (uint64_t seed = 0; seed < 40000; seed += 1000) {
        uint64_t series = seed;
        AUTO_MADE made;
        make(&made, 96 * MIB, seed % 2000 == 0 ? DATA : UINT64_MAX);
        AUTO_VEC vec_range copied = {0};
        uint64_t large = 0;
        uint64_t at = START;
        bool follows_used = true;
        while (at < START + 88 * MIB) {
            bool is_large = random_below(&series, 4) == 0;
            uint64_t size = 32 + 16 * (uint64_t)random_below(&series, is_large ? 400000 : 3000);
            bool is_free = follows_used && at < START + 80 * MIB && random_below(&series, 8) == 0;
            put(&made, at + WORD, size + follows_used);
            vec_push(&copied, (struct range){at, at + (is_free ? size : 2 * WORD)});
            large += !is_free && size > MIB ? size : 0;
            follows_used = !is_free;
            at += size;
        }
        put(&made, at + WORD, START + 96 * MIB - at + FOLLOWS_USED);
        vec_push(&copied, (struct range){at, START + 96 * MIB});
        assert_true(sample(&made) > large / 10 * 9);
        vec_each (range, &copied)
            assert_false(ranges_overlap(&made.sampled.bulk, *range));
    }
}

TEST(a_number_in_a_heap_does_not_pass_for_the_header_of_a_mapping)
{
    const uint64_t first = START + SAMPLE_STRIDE + 25 * PAGE_BYTES;
    const uint64_t number = START + 3 * PAGE_BYTES + 0x7b0;
    AUTO_MADE made;
    make(&made, 64 * MIB, DATA);
    put(&made, START, START);
    put(&made, number, 0);
    put(&made, number + WORD, START + MIB - number + MAPPED);
    for (uint64_t at = first; at < START + 64 * MIB; at += 4 * MIB)
        put(&made, at + WORD, MIN(4 * MIB, START + 64 * MIB - at) + FOLLOWS_USED);
    put(&made, START + SAMPLE_STRIDE - WORD,
        first - (START + SAMPLE_STRIDE - 2 * WORD) + FOLLOWS_USED);
    assert_true(sample(&made) > 56 * MIB);
    for (uint64_t at = first; at < START + 64 * MIB; at += 4 * MIB)
        assert_true(is_copied_around(&made, at, 2 * WORD));
}

TEST(a_pointer_keeps_all_up_to_the_next_samples)
{
    AUTO_MADE made;
    make(&made, 64 * MIB, DATA);
    put(&made, START + 32 * MIB + 800, START + 1);
    assert_true(sample(&made) > 62 * MIB);
    assert_true(is_copied_around(&made, START + 32 * MIB, SAMPLE_STRIDE));
    assert_int_equal(made.sampled.sparse.count, 0);
}

TEST(zeros_are_marked_and_copied_if_they_may_never_have_been_written)
{
    AUTO_MADE made;
    make(&made, 64 * MIB, 0);
    vec_push(&made.pages.doubtful, (struct range){START, START + 32 * MIB});
    assert_in_range(sample(&made), 29 * MIB, 32 * MIB);
    assert_true(is_copied_around(&made, START + 16 * MIB, 16 * MIB));
    assert_true(ranges_overlap(&made.sampled.sparse, made.sampled.bulk.items[0]));
}

TEST(wanted_and_swapped_pages_and_those_of_files_are_copied)
{
    AUTO_MADE made;
    make(&made, 64 * MIB, DATA);
    vec_push(&made.wanted, (struct range){START + 8 * MIB, START + 10 * MIB});
    vec_push(&made.pages.swapped, (struct range){START + 20 * MIB, START + 22 * MIB});
    assert_true(sample(&made) > 58 * MIB);
    assert_true(is_copied_around(&made, START + 9 * MIB, MIB));
    assert_true(is_copied_around(&made, START + 21 * MIB, MIB));
    made.source.mappings.list.items[0].has_file = true;
    assert_int_equal(sample(&made), 0);
}

TEST(a_small_gain_is_not_worth_the_risk)
{
    AUTO_MADE small;
    make(&small, LEAST_BULK - MIB, DATA);
    assert_int_equal(sample(&small), 0);
    AUTO_MADE mixed;
    make(&mixed, 320 * MIB, DATA);
    vec_push(&mixed.wanted, (struct range){START + 32 * MIB, START + 320 * MIB});
    assert_int_equal(sample(&mixed), 0);
    mixed.wanted.items[0].start = START + 48 * MIB;
    assert_true(sample(&mixed) > 47 * MIB);
}

TEST(nor_are_short_ranges_until_they_add_up)
{
    AUTO_MADE made;
    make(&made, 128 * MIB, DATA);
    for (uint64_t i = 1; i <= 16; i++) {
        vec_push(&made.wanted, (struct range){START + i * MIB, START + i * MIB + PAGE_BYTES});
        assert_true(sample(&made) > 119 * MIB);
        if (i <= 6 || i >= 10)
            assert_int_equal(made.sampled.bulk.count, i <= 6 ? 1 : i + 1);
    }
}

TEST(of_too_many_ranges_the_longest_are_taken)
{
    const uint64_t count = MOST_BULK_RANGES + 100;
    AUTO_MADE made;
    make(&made, count * MIB + GIB + GIB, DATA);
    for (uint64_t i = 1; i <= count; i++)
        vec_push(&made.wanted, (struct range){START + i * MIB, START + i * MIB + PAGE_BYTES});
    assert_true(sample(&made) > GIB);
    assert_in_range(made.sampled.bulk.count, 1, MOST_BULK_RANGES);
}

TEST(a_range_that_has_lost_a_page_by_the_pause_is_copied)
{
    AUTO_MADE made;
    make(&made, 64 * MIB, DATA);
    vec_push(&made.wanted, (struct range){START + 32 * MIB, START + 33 * MIB});
    sample(&made);
    sampling_confirm(&made.source, &made.pages.written, &made.sampled);
    assert_int_equal(made.sampled.bulk.count, 2);
    made.pages.written.items[0].end = START + 60 * MIB;
    sampling_confirm(&made.source, &made.pages.written, &made.sampled);
    assert_int_equal(made.sampled.bulk.count, 1);
    assert_true(made.sampled.bulk.items[0].end <= START + 32 * MIB);
}

TEST(a_copy_that_cannot_be_repeated_leaves_out_only_blocks_unless_the_rest_is_vast)
{
    for (uint64_t rest = 64 * MIB; rest <= 2 * GIB; rest *= 32) {
        AUTO_MADE made;
        make(&made, 32 * MIB + rest, DATA);
        put_mapped(&made, START, 32 * MIB);
        sample(&made);
        sampling_drop_doubtful(&made.sampled);
        uint64_t expected = 32 * MIB + (rest > MOST_DOUBTFUL_BULK ? rest : 0);
        assert_in_range(ranges_length(&made.sampled.bulk), expected - MIB, expected);
    }
}

TEST(so_is_a_block_that_has_been_freed_or_replaced)
{
    AUTO_MADE made;
    make(&made, 64 * MIB, DATA);
    for (uint64_t at = START; at < START + 64 * MIB; at += 4 * MIB)
        put(&made, at + WORD, 4 * MIB + FOLLOWS_USED);
    uint64_t before = sample(&made);
    put(&made, START + 8 * MIB + WORD, MIB + FOLLOWS_USED); /* divided */
    put(&made, START + 20 * MIB + WORD, DATA + 1);          /* inside a bigger one */
    put(&made, START + 36 * MIB + WORD, 4 * MIB);           /* after a free one */
    sampling_confirm(&made.source, &made.pages.written, &made.sampled);
    assert_true(is_copied_around(&made, START + 10 * MIB, 2 * MIB));
    assert_true(is_copied_around(&made, START + 22 * MIB, 2 * MIB));
    assert_true(is_copied_around(&made, START + 34 * MIB, 2 * MIB));
    assert_in_range(before - ranges_length(&made.sampled.bulk), 11 * MIB, 12 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ends_of_mapped_blocks_are_copied),
        cmocka_unit_test(so_are_those_after_the_unused_rest_of_an_arena),
        cmocka_unit_test(every_header_of_a_heap_is_copied_and_so_are_its_free_blocks),
        cmocka_unit_test(a_number_in_a_heap_does_not_pass_for_the_header_of_a_mapping),
        cmocka_unit_test(a_pointer_keeps_all_up_to_the_next_samples),
        cmocka_unit_test(zeros_are_marked_and_copied_if_they_may_never_have_been_written),
        cmocka_unit_test(wanted_and_swapped_pages_and_those_of_files_are_copied),
        cmocka_unit_test(a_small_gain_is_not_worth_the_risk),
        cmocka_unit_test(nor_are_short_ranges_until_they_add_up),
        cmocka_unit_test(of_too_many_ranges_the_longest_are_taken),
        cmocka_unit_test(a_range_that_has_lost_a_page_by_the_pause_is_copied),
        cmocka_unit_test(
            a_copy_that_cannot_be_repeated_leaves_out_only_blocks_unless_the_rest_is_vast),
        cmocka_unit_test(so_is_a_block_that_has_been_freed_or_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
