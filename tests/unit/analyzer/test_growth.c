/* Which snapshots make a series, what its sizes are judged to be, and when memory is said to be
 * outside objects. */
#include "analyzer/analysis/holders/verdict.h"
#include "analyzer/analysis/process/residence.h"
#include "analyzer/analysis/process/series.h"
#include "tests/unit/unit.h"

TEST(each_shape_has_its_verdict)
{
    static const double times[] = {0, 60, 120, 180, 240, 300, 360};
    static const struct {
        int64_t sizes[COUNT_OF(times)];
        enum verdict verdict;
    } cases[] = {
        {{0, 10, 20, 30, 40, 50, 60}, VERDICT_STEADY},
        {{0, 30, 10, 40, 20, 55, 30}, VERDICT_STEADY},
        {{5, 5, 5, 5, 5, 5, 90}, VERDICT_JUMP},
        {{0, 80, 130, 160, 180, 192, 200}, VERDICT_WARM_UP},
        {{0, 50, 100, 100, 100, 100, 100}, VERDICT_PLATEAU},
        {{20, 90, 10, 70, 30, 80, 25}, VERDICT_NOISE},
        {{60, 50, 40, 30, 20, 10, 0}, VERDICT_SHRINKING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(growth_judge(times, cases[i].sizes, COUNT_OF(times)).verdict,
                         cases[i].verdict);
    assert_int_equal(growth_judge(times, cases[0].sizes, COUNT_OF(times)).bytes_per_hour, 600);
}

static struct snapshot taken(const char *key, int64_t pid, double time)
{
    return (struct snapshot){
        .facts = {.process_key = key, .known.process_key = *key != '\0', .pid = pid, .time = time}};
}

TEST(a_series_is_the_process_that_has_most_snapshots_in_order_of_time)
{
    /* The last is another tool's core, and the one before it a later process with the same pid. */
    struct snapshot all[] = {taken("a", 7, 3), taken("b", 8, 2), taken("a", 7, 1), taken("c", 7, 9),
                             taken("", 7, 2)};
    AUTO_SERIES series = series_choose(all, COUNT_OF(all));
    assert_int_equal(series.processes, 3);
    assert_int_equal(series.left_out, 2);
    const struct snapshot *const expected[] = {&all[2], &all[4], &all[0]};
    assert_int_equal(series.snapshots.count, COUNT_OF(expected));
    assert_memory_equal(series.snapshots.items, expected, sizeof expected);
}

TEST(of_workers_with_one_snapshot_each_the_latest_is_left)
{
    struct snapshot all[] = {taken("a", 7, 1), taken("b", 8, 3), taken("c", 9, 2)};
    AUTO_SERIES series = series_choose(all, COUNT_OF(all));
    assert_int_equal(series.snapshots.count, 1);
    assert_ptr_equal(series.snapshots.items[0], &all[1]);
    AUTO_SERIES pair = series_choose(all, 2);
    assert_int_equal(pair.snapshots.count, 2);
}

static enum category outside_of(int64_t objects, enum category category, int64_t mebibytes,
                                bool is_growth)
{
    struct residence residence = {.bytes[CATEGORY_OBJECTS] = objects * (int64_t)MIB};
    residence.bytes[category] = mebibytes * (int64_t)MIB;
    struct outside outside;
    return residence_is_outside(&residence, is_growth, &outside) ? outside.category
                                                                 : CATEGORY_OBJECTS;
}

TEST(memory_is_outside_objects_only_if_there_is_much_of_it_and_more_than_in_them)
{
    assert_int_equal(outside_of(20, CATEGORY_MALLOC_FREE, 30, false), CATEGORY_MALLOC_FREE);
    assert_int_equal(outside_of(40, CATEGORY_MALLOC_FREE, 30, false), CATEGORY_OBJECTS);
    assert_int_equal(outside_of(2, CATEGORY_MALLOC_FREE, 10, false), CATEGORY_OBJECTS);
    assert_int_equal(outside_of(2, CATEGORY_MALLOC_FREE, 10, true), CATEGORY_MALLOC_FREE);
    assert_int_equal(outside_of(20, CATEGORY_FILES, 100, false), CATEGORY_OBJECTS);
    assert_int_equal(outside_of(20, CATEGORY_FILES, 100, true), CATEGORY_FILES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_has_its_verdict),
        cmocka_unit_test(a_series_is_the_process_that_has_most_snapshots_in_order_of_time),
        cmocka_unit_test(of_workers_with_one_snapshot_each_the_latest_is_left),
        cmocka_unit_test(
            memory_is_outside_objects_only_if_there_is_much_of_it_and_more_than_in_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
