/* Which thresholds are passed, and which files stay. */
#include <unistd.h>

#include "dumper/schedule/shelf.h"
#include "dumper/schedule/thresholds.h"
#include "tests/unit/unit.h"

static struct thresholds parsed(const char *text)
{
    struct thresholds thresholds = {0};
    assert_true(thresholds_parse(&thresholds, text));
    return thresholds;
}

TEST(sizes_go_by_rss_and_shares_by_the_limit)
{
    struct thresholds thresholds = parsed("2gib,50%, 12.5%,100M");
    struct gauge gauge = {200 * MIB, {GIB / 4, GIB, false}, 0};
    struct passage passage = thresholds_compare(&thresholds, thresholds_all(&thresholds), gauge);
    assert_int_equal(passage.passed, 4 | 8);
    assert_string_equal(passage.highest->name.text, "100 MiB");
    assert_int_equal(passage.distance, GIB / 4);
    passage = thresholds_compare(&thresholds, 1, gauge);
    assert_null(passage.highest);
    assert_int_equal(passage.distance, 2 * GIB - 200 * MIB);
}

TEST(a_share_fires_while_there_is_still_room_for_the_copy)
{
    struct thresholds thresholds = parsed("99%");
    struct gauge gauge = {0, {GIB - 33 * MIB, GIB, false}, 32 * MIB};
    assert_int_equal(thresholds_compare(&thresholds, 1, gauge).distance, MIB);
    gauge.fullness.held += MIB;
    assert_non_null(thresholds_compare(&thresholds, 1, gauge).highest);
}

TEST(too_many_are_refused)
{
    struct thresholds thresholds = {0};
    for (int i = 0; i < MOST_THRESHOLDS; i++)
        assert_true(thresholds_parse(&thresholds, "1G"));
    assert_false(thresholds_parse(&thresholds, "1G"));
}

static void write_entry(struct shelf *shelf, const struct scratch *scratch, struct entry entry)
{
    AUTO_TEXT path = {0};
    entry.process = entry.pid;
    shelf_append_path(shelf, &entry, &path);
    scratch_write(scratch, string_after_last(text_string(&path), '/'), "");
    shelf_add(shelf, entry);
}

static bool has(const struct scratch *scratch, const char *name)
{
    AUTO_TEXT path = {0};
    text_printf(&path, "%s/%s", scratch->path, name);
    return access(text_string(&path), F_OK) == 0;
}

TEST(a_higher_peak_replaces_only_that_processs_lower_one)
{
    AUTO_SCRATCH scratch = scratch_make();
    CLEANUP(shelf_free) struct shelf shelf = {scratch.path, "db", .keep = 0};
    write_entry(&shelf, &scratch, (struct entry){7, 0, 1, OCCASION_THRESHOLD, 10, true});
    write_entry(&shelf, &scratch, (struct entry){7, 0, 2, OCCASION_PEAK, 20, true});
    write_entry(&shelf, &scratch, (struct entry){8, 0, 1, OCCASION_PEAK, 15, true});
    write_entry(&shelf, &scratch, (struct entry){7, 0, 3, OCCASION_THRESHOLD, 5, false});
    assert_true(has(&scratch, "heap-7-00002-peak.db"));
    write_entry(&shelf, &scratch, (struct entry){7, 0, 4, OCCASION_PEAK, 30, true});
    assert_false(has(&scratch, "heap-7-00002-peak.db"));
    assert_true(has(&scratch, "heap-7-00001-rss.db") && has(&scratch, "heap-8-00001-peak.db"));
    assert_int_equal(shelf_highest(&shelf)->number, 4);
    assert_int_equal(shelf_last_number(&shelf, 7), 4);
    assert_int_equal(shelf_last_number(&shelf, 70), 0);
}

TEST(of_too_many_the_oldest_of_a_series_go_and_then_the_lowest)
{
    AUTO_SCRATCH scratch = scratch_make();
    CLEANUP(shelf_free) struct shelf shelf = {scratch.path, "db", .keep = 3};
    write_entry(&shelf, &scratch, (struct entry){7, 0, 1, OCCASION_THRESHOLD, 10, false});
    write_entry(&shelf, &scratch, (struct entry){8, 0, 1, OCCASION_SERIES, 20, false});
    for (uint64_t number = 2; number < 6; number++)
        write_entry(&shelf, &scratch, (struct entry){7, 0, number, OCCASION_SERIES, 30, false});
    assert_true(has(&scratch, "heap-7-00001-rss.db") && has(&scratch, "heap-8-00001.db"));
    assert_true(has(&scratch, "heap-7-00005.db") && !has(&scratch, "heap-7-00004.db"));
    write_entry(&shelf, &scratch, (struct entry){9, 0, 1, OCCASION_PEAK, 40, true});
    assert_false(has(&scratch, "heap-7-00001-rss.db"));
    assert_int_equal(shelf.entries.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_go_by_rss_and_shares_by_the_limit),
        cmocka_unit_test(a_share_fires_while_there_is_still_room_for_the_copy),
        cmocka_unit_test(too_many_are_refused),
        cmocka_unit_test(a_higher_peak_replaces_only_that_processs_lower_one),
        cmocka_unit_test(of_too_many_the_oldest_of_a_series_go_and_then_the_lowest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
