/* Which container gets a watchpoint, for lengths that are only a function of the reading's number.
 */
#include "dumper/watch/prospects.h"
#include "tests/unit/unit.h"

#define AUTO_PROSPECTS CLEANUP(prospects_free) struct prospects

static const struct header_count length = {WATCHED_LENGTH, 16, 8, 0};

enum shape {
    STILL = 1,
    SLOW_LEAK,
    FAST_LEAK,
    BATCH, /* is filled and emptied */
    SHRINKING,
};

static int64_t length_of(uint64_t shape, int64_t reading)
{
    const int64_t lengths[] = {[STILL] = 1000000,
                               [SLOW_LEAK] = 3 + reading / 4,
                               [FAST_LEAK] = 100 * reading,
                               [BATCH] = 1 + (reading * 7 % 10) * 10000,
                               [SHRINKING] = 1000 - reading};
    return lengths[shape];
}

static struct prospects follow(void)
{
    struct prospects prospects = {0};
    for (uint64_t shape = STILL; shape <= SHRINKING; shape++) {
        struct prospect prospect = prospect_make(shape, 0, length, length_of(shape, 0));
        for (int reading = 1; reading < 40; reading++)
            prospect_note(&prospect, length_of(shape, reading));
        vec_push(&prospects.list, prospect);
    }
    return prospects;
}

TEST(steady_growth_comes_before_fast_growth_that_is_undone)
{
    AUTO_PROSPECTS prospects = follow();
    const uint64_t order[] = {FAST_LEAK, SLOW_LEAK, BATCH};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        struct prospect *next = prospects_choose(&prospects, UINT64_MAX);
        assert_int_equal(next->object, order[i]);
        next->is_watched = true;
    }
    assert_null(prospects_choose(&prospects, UINT64_MAX));
}

TEST(each_that_grows_gets_its_turn)
{
    AUTO_PROSPECTS prospects = follow();
    for (int turn = 0; turn < 20; turn++)
        prospects_choose(&prospects, UINT64_MAX)->turns++;
    assert_true(prospects_find(&prospects, SLOW_LEAK, 16)->turns > 0);
    assert_true(prospects_find(&prospects, BATCH, 16)->turns > 0);
    prospects_find(&prospects, FAST_LEAK, 16)->writes = 10;
    prospects_find(&prospects, SLOW_LEAK, 16)->is_gone = true;
    assert_int_equal(prospects_choose(&prospects, 10)->object, BATCH);
}

TEST(a_new_search_keeps_what_is_known)
{
    AUTO_PROSPECTS prospects = follow();
    AUTO_VEC vec_prospect found = {0};
    vec_push(&found, prospect_make(FAST_LEAK, 0, length, 5000));
    vec_push(&found, prospect_make(99, 0, length, 7));
    prospects_merge(&prospects, &found);
    assert_int_equal(prospects_find(&prospects, FAST_LEAK, 16)->rises, 39);
    assert_non_null(prospects_find(&prospects, SLOW_LEAK, 16));
    assert_non_null(prospects_find(&prospects, 99, 16));
    assert_null(prospects_find(&prospects, STILL, 16));
}

TEST(a_count_of_references_that_wobbles_is_not_growing)
{
    AUTO_PROSPECTS prospects = {0};
    vec_push(&prospects.list,
             prospect_make(1, 0, (struct header_count){WATCHED_REFERENCES, 0, 4, 0}, 1));
    for (int reading = 0; reading < 99; reading++)
        prospect_note(prospects.list.items, 1 + reading % 3);
    assert_null(prospects_choose(&prospects, UINT64_MAX));
    for (int reading = 4; reading < 9; reading++)
        prospect_note(prospects.list.items, reading);
    assert_non_null(prospects_choose(&prospects, UINT64_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_growth_comes_before_fast_growth_that_is_undone),
        cmocka_unit_test(each_that_grows_gets_its_turn),
        cmocka_unit_test(a_new_search_keeps_what_is_known),
        cmocka_unit_test(a_count_of_references_that_wobbles_is_not_growing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
