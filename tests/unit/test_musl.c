/* Reading the records of musl's malloc, whole and damaged, out of made-up memory. */
#include "dumper/allocators/blocks.h"
#include "tests/unit/mock.h"

#define UNIT 16
#define TAG 4
#define RECORD_BYTES 40
#define RECORDS (MOCK_HEAP_END - PAGE_BYTES) /* after the groups, so they come to be read first */
#define FIRST_RECORD (RECORDS + 3 * WORD)

struct fixture {
    struct mock mock;
    struct layout layout;
    struct blocks blocks;
    uint64_t next_record;
};

static void fixture_open(struct fixture *fixture)
{
    *fixture = (struct fixture){.layout.pool_size = 16 * KIB, .next_record = FIRST_RECORD};
    mock_open(&fixture->mock, "/usr/bin/python3");
    mock_word(&fixture->mock, RECORDS, 0x5ec2e75ec2e7);
    mock_word(&fixture->mock, RECORDS + 2 * WORD, 101);
}

static void fixture_close(struct fixture *fixture)
{
    blocks_free(&fixture->blocks);
    mock_close(&fixture->mock);
}

#define FIXTURE(name)                                                                              \
    CLEANUP(fixture_close) struct fixture name;                                                    \
    fixture_open(&name)

static const struct blocks *find(struct fixture *fixture)
{
    blocks_free(&fixture->blocks);
    blocks_find(&fixture->blocks, &fixture->mock.image, &fixture->layout, allocator_table);
    return &fixture->blocks;
}

struct group {
    uint64_t address;
    uint64_t size_class;
    uint64_t slot_size;
    uint64_t count;
    uint64_t pages; /* 0 unless it is a mapping */
    bool is_scrap;
    uint64_t record;
};

/* All of its slots are free. */
static struct group put_group(struct fixture *fixture, struct group group)
{
    group.record = fixture->next_record;
    fixture->next_record += RECORD_BYTES;
    mock_word(&fixture->mock, group.address, group.record);
    mock_word(&fixture->mock, group.record + 2 * WORD, group.address);
    mock_word(&fixture->mock, group.record + 3 * WORD, ((uint64_t)1 << group.count) - 1);
    mock_word(&fixture->mock, group.record + 4 * WORD,
              (group.count - 1) | !group.is_scrap << 5 | group.size_class << 6 | group.pages << 12);
    return group;
}

/* Takes a slot, and tags what starts `offset` bytes into it. Returns that address. */
static uint64_t take_slot(struct fixture *fixture, struct group group, uint64_t index,
                          uint64_t offset, uint64_t kind)
{
    struct mock *mock = &fixture->mock;
    uint64_t masks = group.record + 3 * WORD;
    mock_word(mock, masks, image_word(&mock->image, masks) & ~((uint64_t)1 << index));
    uint64_t slot = group.address + UNIT + index * group.slot_size;
    uint64_t units = (index * group.slot_size + offset) / UNIT;
    mock_put(mock, slot - TAG, 7 << 13 | offset / UNIT << 16, TAG);
    mock_put(mock, slot + offset - TAG, index << 8 | kind << 13 | (units >> 16 ? 1 : units << 16),
             TAG);
    if (units >> 16)
        mock_put(mock, slot + offset - 2 * TAG, units, 4);
    return slot + offset;
}

static uint64_t put_block(struct fixture *fixture, struct group group, uint64_t index,
                          uint64_t offset, uint64_t size)
{
    uint64_t spare = group.slot_size - TAG - offset - size;
    if (spare >= 5)
        mock_put(&fixture->mock, group.address + UNIT + (index + 1) * group.slot_size - TAG - 4,
                 spare, 4);
    return take_slot(fixture, group, index, offset, MIN(spare, 5));
}

static struct group put_mapping(struct fixture *fixture)
{
    return put_group(fixture, (struct group){MOCK_HEAP, 19, 1008, 8, .pages = 2});
}

static struct group put_nested(struct fixture *fixture, struct group outer, uint64_t index)
{
    return put_group(fixture,
                     (struct group){take_slot(fixture, outer, index, 0, 6), 1, 32, .count = 31});
}

static void assert_usage(const struct blocks *blocks, uint64_t count, uint64_t bytes, uint64_t held)
{
    struct allocator_usage usage = blocks_usage(blocks, ALLOCATOR_MALLOC);
    assert_string_equal(usage.allocator->name, "musl");
    assert_int_equal(usage.blocks, count);
    assert_int_equal(usage.in_use, bytes + count * TAG);
    assert_int_equal(usage.held, held + PAGE_BYTES);
}

TEST(a_block_has_the_size_that_was_asked_for_wherever_it_is_in_its_slot)
{
    FIXTURE(fixture);
    struct group group = put_mapping(&fixture);
    const uint64_t offsets[] = {0, 0, 0, 16, 160};
    const uint64_t sizes[] = {1004, 1000, 999, 988, 1};
    uint64_t starts[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        starts[i] = put_block(&fixture, group, i + 3, offsets[i], sizes[i]);
    const struct blocks *blocks = find(&fixture);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(blocks_size_at(blocks, starts[i]), sizes[i]);
    assert_usage(blocks, 5, 1004 + 1000 + 999 + 988 + 1, 2 * PAGE_BYTES);
}

TEST(a_slot_that_is_freed_or_being_freed_has_no_block)
{
    FIXTURE(fixture);
    struct group group = put_mapping(&fixture);
    put_block(&fixture, group, 0, 0, 900);
    put_block(&fixture, group, 1, 0, 901);
    mock_put(&fixture.mock, group.record + 3 * WORD + 4, 1 << 1, 4);
    mock_put(&fixture.mock, put_block(&fixture, group, 2, 0, 902) - TAG, 0xff00, TAG);
    mock_put(&fixture.mock, put_block(&fixture, group, 3, 32, 903) - TAG, 0xff00, TAG);
    assert_usage(find(&fixture), 1, 900, 2 * PAGE_BYTES);
}

TEST(a_group_in_a_slot_is_no_block_but_has_blocks)
{
    FIXTURE(fixture);
    struct group inner = put_nested(&fixture, put_mapping(&fixture), 4);
    uint64_t block = put_block(&fixture, inner, 30, 0, 24);
    assert_int_equal(blocks_size_at(find(&fixture), block), 24);
    assert_usage(&fixture.blocks, 1, 24, 2 * PAGE_BYTES);
}

TEST(a_large_block_is_found_however_it_is_aligned)
{
    const uint64_t offsets[] = {0, 48, 64 * KIB - UNIT, MIB - UNIT, 2 * MIB - UNIT};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        FIXTURE(fixture);
        struct group group = put_group(
            &fixture, (struct group){MOCK_HEAP, 63, 3 * MIB - UNIT, 1, .pages = 3 * MIB / 4096});
        uint64_t block = put_block(&fixture, group, 0, offsets[i], 200000);
        assert_int_equal(blocks_size_at(find(&fixture), block), 200000);
        assert_usage(&fixture.blocks, 1, 200000, 3 * MIB);
    }
}

TEST(an_aligned_block_that_was_never_written_is_unanchored)
{
    FIXTURE(fixture);
    struct group group = put_group(
        &fixture, (struct group){MOCK_HEAP, 63, 3 * MIB - UNIT, 1, .pages = 3 * MIB / 4096});
    uint64_t block = put_block(&fixture, group, 0, 64 * KIB - UNIT, 200000);
    AUTO_VEC vec_range untouched = {0};
    vec_push(&untouched, (struct range){block, block + PAGE_BYTES});
    image_forget_pages(&fixture.mock.image, &untouched);
    assert_non_null(ranges_find(&find(&fixture)->unanchored, block));
    assert_int_equal(ranges_length(&fixture.blocks.unanchored), 200000);
}

TEST(a_scrap_beside_a_librarys_data_is_found_by_its_record)
{
    FIXTURE(fixture);
    struct group scrap =
        put_group(&fixture, (struct group){MOCK_PROGRAM + 2000, 19, 1008, 1, .is_scrap = true});
    uint64_t block = put_block(&fixture, put_nested(&fixture, scrap, 0), 2, 0, 28);
    assert_int_equal(blocks_size_at(find(&fixture), block), 28);
    assert_usage(&fixture.blocks, 1, 28, UNIT + 1008);
}

TEST(a_group_and_its_record_must_agree)
{
    const struct {
        uint64_t address;
        uint64_t value;
    } changes[] = {
        {MOCK_HEAP, FIRST_RECORD + RECORD_BYTES},
        {FIRST_RECORD + 2 * WORD, MOCK_HEAP + PAGE_BYTES},
        {RECORDS + 2 * WORD, 100},
        {FIRST_RECORD + 4 * WORD, 7 | 1 << 5 | 19 << 6 | 1 << 12},           /* too short */
        {FIRST_RECORD + 4 * WORD, 7 | 1 << 5 | 19 << 6 | (uint64_t)1 << 63}, /* not mapped */
        {FIRST_RECORD + 4 * WORD, 7 | 1 << 5 | 63 << 6 | 2 << 12},           /* no such slots */
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        FIXTURE(fixture);
        put_block(&fixture, put_mapping(&fixture), 0, 0, 900);
        assert_int_equal(find(&fixture)->starts.count, 1);
        mock_word(&fixture.mock, changes[i].address, changes[i].value);
        assert_int_equal(find(&fixture)->starts.count, 0);
    }
}

TEST(groups_that_nest_without_end_are_not_followed)
{
    FIXTURE(fixture);
    struct group group =
        put_group(&fixture, (struct group){MOCK_HEAP, 63, MIB - UNIT, 1, .pages = MIB / 4096});
    const uint64_t units[] = {2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 18, 20, 25, 31, 36, 42, 50, 63};
    for (uint64_t i = COUNT_OF(units); i > 0; i--)
        group = put_group(&fixture, (struct group){take_slot(&fixture, group, 0, 0, 6), i,
                                                   units[i - 1] * UNIT, .count = 1});
    put_block(&fixture, group, 0, 0, 8);
    assert_usage(find(&fixture), 0, 0, MIB);
}

TEST(damaged_records_give_only_blocks_that_are_in_the_memory)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        FIXTURE(fixture);
        struct group outer = put_mapping(&fixture);
        for (uint64_t i = 0; i < 8; i += 2) {
            put_block(&fixture, outer, i + 1, i * UNIT, 800);
            struct group inner = put_nested(&fixture, outer, i);
            for (uint64_t slot = 0; slot < inner.count; slot++)
                put_block(&fixture, inner, slot, 0, slot % 28 + 1);
        }
        mock_damage(&fixture.mock, (struct range){RECORDS, fixture.next_record}, &seed);
        for (int i = 0; i < 40; i++)
            mock_damage(&fixture.mock, (struct range){MOCK_HEAP, MOCK_HEAP + 8 * KIB}, &seed);
        const struct blocks *blocks = find(&fixture);
        struct address_cursor cursor = {.set = &blocks->starts};
        for (uint64_t start; address_cursor_next(&cursor, &start);)
            assert_in_range(blocks_size_at(blocks, start), 0, MOCK_HEAP_END - start);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_has_the_size_that_was_asked_for_wherever_it_is_in_its_slot),
        cmocka_unit_test(a_slot_that_is_freed_or_being_freed_has_no_block),
        cmocka_unit_test(a_group_in_a_slot_is_no_block_but_has_blocks),
        cmocka_unit_test(a_large_block_is_found_however_it_is_aligned),
        cmocka_unit_test(an_aligned_block_that_was_never_written_is_unanchored),
        cmocka_unit_test(a_scrap_beside_a_librarys_data_is_found_by_its_record),
        cmocka_unit_test(a_group_and_its_record_must_agree),
        cmocka_unit_test(groups_that_nest_without_end_are_not_followed),
        cmocka_unit_test(damaged_records_give_only_blocks_that_are_in_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
