/* Which levels are passed, and which files stay. */
#include <unistd.h>

#include "dumper/schedule/levels.h"
#include "dumper/schedule/shelf.h"
#include "tests/unit/unit.h"

static struct levels parsed(const char *text)
{
    struct levels levels = {0};
    assert_true(levels_parse(&levels, text));
    return levels;
}

TEST(sizes_go_by_rss_and_shares_by_the_limit)
{
    struct levels levels = parsed("2gib,50%, 12.5%,100M");
    struct gauge gauge = {200 * MIB, {GIB / 4, GIB, false}, 0};
    struct passage passage = levels_compare(&levels, levels_all(&levels), gauge);
    assert_int_equal(passage.passed, 4 | 8);
    assert_string_equal(passage.highest->name.text, "100 MiB");
    assert_int_equal(passage.distance, GIB / 4);
    passage = levels_compare(&levels, 1, gauge);
    assert_null(passage.highest);
    assert_int_equal(passage.distance, 2 * GIB - 200 * MIB);
}

TEST(a_share_fires_while_there_is_still_room_for_the_copy)
{
    struct levels levels = parsed("99%");
    struct gauge gauge = {0, {GIB - 33 * MIB, GIB, false}, 32 * MIB};
    assert_int_equal(levels_compare(&levels, 1, gauge).distance, MIB);
    gauge.fullness.held += MIB;
    assert_non_null(levels_compare(&levels, 1, gauge).highest);
}

TEST(too_many_are_refused)
{
    struct levels levels = {0};
    for (int i = 0; i < MOST_LEVELS; i++)
        assert_true(levels_parse(&levels, "1G"));
    assert_false(levels_parse(&levels, "1G"));
}

static void write_entry(struct shelf *shelf, const struct scratch *scratch, struct entry entry)
{
    AUTO_TEXT path = {0};
    entry.process = entry.pid;
    shelf_append_path(shelf, &entry, &path);
    scratch_write(scratch, string_after_last(text_string(&path), '/'), "");
    shelf_add(shelf, entry);
    shelf_settle(shelf);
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
    write_entry(&shelf, &scratch, (struct entry){7, 0, 1, OCCASION_LEVEL, 10, true});
    write_entry(&shelf, &scratch, (struct entry){7, 0, 2, OCCASION_PEAK, 20, true});
    write_entry(&shelf, &scratch, (struct entry){8, 0, 1, OCCASION_PEAK, 15, true});
    write_entry(&shelf, &scratch, (struct entry){7, 0, 3, OCCASION_LEVEL, 5, false});
    assert_true(has(&scratch, "heap-7-00002-peak.db"));
    write_entry(&shelf, &scratch, (struct entry){7, 0, 4, OCCASION_PEAK, 30, true});
    assert_false(has(&scratch, "heap-7-00002-peak.db"));
    assert_true(has(&scratch, "heap-7-00001-rss.db") && has(&scratch, "heap-8-00001-peak.db"));
    write_entry(&shelf, &scratch, (struct entry){7, 0, 6, OCCASION_PEAK, 50, true});
    write_entry(&shelf, &scratch, (struct entry){7, 0, 5, OCCASION_PEAK, 40, true});
    assert_false(has(&scratch, "heap-7-00005-peak.db"));
    assert_int_equal(shelf_highest(&shelf)->number, 6);
    assert_int_equal(shelf_last_number(&shelf, 7), 6);
    assert_int_equal(shelf_last_number(&shelf, 70), 0);
}

TEST(of_too_many_the_oldest_of_a_series_go_and_then_the_lowest)
{
    AUTO_SCRATCH scratch = scratch_make();
    CLEANUP(shelf_free) struct shelf shelf = {scratch.path, "db", .keep = 3};
    write_entry(&shelf, &scratch, (struct entry){7, 0, 1, OCCASION_LEVEL, 10, false});
    write_entry(&shelf, &scratch, (struct entry){8, 0, 1, OCCASION_SERIES, 20, false});
    for (uint64_t number = 2; number < 6; number++)
        write_entry(&shelf, &scratch, (struct entry){7, 0, number, OCCASION_SERIES, 30, false});
    assert_true(has(&scratch, "heap-7-00001-rss.db") && !has(&scratch, "heap-8-00001.db"));
    assert_true(has(&scratch, "heap-7-00004.db") && !has(&scratch, "heap-7-00003.db"));
    write_entry(&shelf, &scratch, (struct entry){9, 0, 1, OCCASION_PEAK, 40, true});
    write_entry(&shelf, &scratch, (struct entry){10, 0, 1, OCCASION_PEAK, 35, true});
    assert_true(has(&scratch, "heap-7-00005.db") && !has(&scratch, "heap-7-00001-rss.db"));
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
