/* When --at-peak copies, for processes that are only a function of their running time. */
#include "dumper/schedule/peak.h"
#include "tests/unit/unit.h"

#define LOOK_SECONDS 0.01
#define COPYING_SPEED ((double)GIB)

struct run {
    unsigned copies;
    double paused;
    uint64_t highest;
    uint64_t covered;
};

typedef double shape(double seconds);

static struct run follow(shape *mebibytes, double seconds)
{
    struct run run = {0};
    struct peak peak;
    for (int look = 0; look * LOOK_SECONDS < seconds; look++) {
        uint64_t rss = (uint64_t)(mebibytes(look * LOOK_SECONDS) * (double)MIB);
        struct reading now = {1000 + look * LOOK_SECONDS + run.paused, rss, rss};
        run.highest = MAX(run.highest, rss);
        if (look == 0)
            peak_init(&peak, now);
        if (!peak_is_due(&peak, now))
            continue;
        double pause = (double)rss / COPYING_SPEED;
        now.time += pause;
        run.covered = peak_note_copy(&peak, now, pause) ? rss : run.covered;
        run.paused += pause;
        run.copies++;
    }
    return run;
}

static double flat(double seconds)
{
    return 500 + seconds / 100;
}

static double sawtooth(double seconds)
{
    return 100 + 400 * (seconds - (int)seconds);
}

static double leak(double seconds)
{
    return 200 + (int)seconds;
}

static double turning_point;

static double spike(double seconds)
{
    return seconds < turning_point ? 10 + 1024 * seconds : 10;
}

static double plateau(double seconds)
{
    return 10 + 1024 * MIN(seconds, turning_point);
}

TEST(a_process_that_hardly_grows_is_copied_once)
{
    assert_int_equal(follow(flat, 1000).copies, 1);
}

TEST(a_peak_that_comes_again_is_not_copied_again)
{
    assert_int_equal(follow(sawtooth, 300).copies, follow(sawtooth, 100).copies);
}

TEST(a_slow_leak_is_followed_closely_and_paused_little)
{
    struct run run = follow(leak, 3600);
    assert_true(run.covered > run.highest / 100 * 95);
    assert_true(run.paused < 3600 * 0.05);
}

TEST(a_spike_is_within_15_percent_wherever_it_turns)
{
    for (int hundredths = 5; hundredths < 400; hundredths += 3) {
        turning_point = hundredths / 100.0;
        struct run run = follow(spike, 5);
        assert_true((double)run.covered >= 0.85 * (double)run.highest);
        assert_false(peak_was_missed(run.covered, run.highest));
        assert_true(peak_was_missed(run.covered / 2, run.highest));
        assert_true(run.paused < 9 * (double)run.highest / COPYING_SPEED);
    }
}

TEST(the_crest_of_a_steep_ramp_is_copied_whatever_the_pauses_came_to)
{
    for (int hundredths = 5; hundredths < 400; hundredths += 3) {
        turning_point = hundredths / 100.0;
        struct run run = follow(plateau, turning_point + 0.06);
        assert_int_equal(run.covered, run.highest);
    }
}

TEST(a_copy_that_came_too_late_replaces_nothing)
{
    struct peak peak;
    peak_init(&peak, (struct reading){1, 10 * MIB, 10 * MIB});
    assert_true(peak_note_copy(&peak, (struct reading){2, 100 * MIB, 100 * MIB}, 0.1));
    assert_false(peak_note_copy(&peak, (struct reading){3, 20 * MIB, 20 * MIB}, 0.1));
    assert_true(peak_is_due(&peak, (struct reading){4, 116 * MIB, 116 * MIB}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_that_hardly_grows_is_copied_once),
        cmocka_unit_test(a_peak_that_comes_again_is_not_copied_again),
        cmocka_unit_test(a_slow_leak_is_followed_closely_and_paused_little),
        cmocka_unit_test(a_spike_is_within_15_percent_wherever_it_turns),
        cmocka_unit_test(the_crest_of_a_steep_ramp_is_copied_whatever_the_pauses_came_to),
        cmocka_unit_test(a_copy_that_came_too_late_replaces_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
