/* The array, the map and the intern table, and the budget that they draw on. */
#include "common/intern.h"
#include "tests/unit/unit.h"

TEST(a_map_agrees_with_an_array)
{
    uint64_t seed = 1;
    uint32_t expected[5000];
    memset(expected, 0xff, sizeof expected);
    struct map map = {0};
    for (uint32_t round = 0; round < 20000; round++) {
        uint32_t index = random_below(&seed, COUNT_OF(expected));
        uint64_t key = (uint64_t)index << 32;
        assert_int_equal(map_get(&map, key), expected[index]);
        *map_entry(&map, key) = expected[index] = round;
    }
    map_free(&map);
}

TEST(equal_bytes_get_equal_ids)
{
    struct intern_table table = {0};
    for (uint32_t round = 0; round < 20000; round++) {
        uint32_t number = round % 10000;
        assert_int_equal(intern_bytes(&table, &number, sizeof number), number);
    }
    assert_int_equal(intern_find(&table, "", 0), NONE);
    uint32_t empty = intern_string(&table, "");
    assert_int_equal(empty, 10000);
    assert_string_equal(intern_text(&table, empty), "");
    uint32_t record;
    intern_read(&table, 1234, &record);
    assert_int_equal(record, 1234);
    intern_free(&table);
}

TEST(an_array_that_outgrows_its_budget_moves_to_disk_intact)
{
    AUTO_SCRATCH scratch = scratch_make();
    struct budget budget = {.limit = 4 * MIB, .directories = {scratch.path}};
    vec_u64 numbers = {.budget = &budget};
    for (uint64_t i = 0; i < 2000000; i++) {
        vec_push(&numbers, i);
        assert_true(budget.used <= budget.limit);
    }
    assert_true(budget.spilled >= numbers.count * sizeof(uint64_t));
    for (uint64_t i = 0; i < numbers.count; i++)
        assert_int_equal(numbers.items[i], i);
    vec_free(&numbers);
    assert_int_equal(budget.used, 0);
}

TEST(a_sort_without_room_goes_through_the_disk_and_gives_the_same_order)
{
    AUTO_SCRATCH scratch = scratch_make();
    struct budget budget = {.directories = {scratch.path}};
    struct pair {
        uint64_t key, place;
    };
    AUTO_VEC VEC(struct pair) cramped = {.budget = &budget};
    uint64_t seed = 1;
    for (uint64_t i = 0; i < 333333; i++)
        vec_push(&cramped, (struct pair){random_below(&seed, 1000), i});
    size_t length = cramped.count * sizeof *cramped.items;
    AUTO_FREE void *roomy = memcpy(memory_allocate(NULL, length, 1), cramped.items, length);
    uint64_t spilled = budget.spilled;
    vec_sort(&cramped, compare_u64);
    assert_true(budget.spilled > spilled);
    vec_sort_items(NULL, roomy, cramped.count, sizeof *cramped.items, compare_u64);
    assert_memory_equal(cramped.items, roomy, length);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(equal_bytes_get_equal_ids),
        cmocka_unit_test(an_array_that_outgrows_its_budget_moves_to_disk_intact),
        cmocka_unit_test(a_sort_without_room_goes_through_the_disk_and_gives_the_same_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
