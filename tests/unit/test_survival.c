/* Which samples of births are believed, and which get a trial. */
#include "dumper/watch/survival.h"
#include "tests/unit/unit.h"

#define AUTO_SURVIVAL CLEANUP(survival_free) struct survival

enum {
    LEAK = 1,
    CHURN = 2,
};

/* Its burst ends a millisecond later. */
static struct newborn *bear(struct survival *survival, uint64_t object, uint64_t site, double time)
{
    struct newborn *sample = survival_note_birth(survival, object, site, time);
    survival_note_followed(survival, sample, time + 1e-3);
    sample->is_followed = false;
    return sample;
}

static bool is_believed(const struct survival *survival, uint64_t object)
{
    const struct newborn *sample = survival_find(survival, object);
    return sample != NULL && survival_is_believed(survival, sample);
}

static void die_on_trial(struct survival *survival, uint64_t object, double time)
{
    survival_note_death(survival, survival_find(survival, object), time);
}

TEST(looking_the_same_is_no_proof)
{
    AUTO_SURVIVAL survival = {0};
    for (uint64_t object = 16; object <= 1600; object += 16)
        survival_note_lasting(&survival, bear(&survival, object, CHURN, 1));
    assert_false(is_believed(&survival, 16));
}

TEST(one_trial_speaks_for_a_site_whose_samples_last)
{
    AUTO_SURVIVAL survival = {0};
    bear(&survival, 16, LEAK, 1);
    bear(&survival, 32, CHURN, 1);
    survival_note_followed(&survival, bear(&survival, 48, LEAK, 2), 2 + PROOF_SECONDS / 2);
    assert_false(is_believed(&survival, 48));
    survival_note_followed(&survival, survival_find(&survival, 48), 3);
    assert_true(is_believed(&survival, 48));
    assert_true(is_believed(&survival, 16));
    assert_false(is_believed(&survival, 32));
}

TEST(where_most_are_lost_a_trial_speaks_for_itself)
{
    AUTO_SURVIVAL survival = {0};
    survival_note_followed(&survival, bear(&survival, 16, LEAK, 1), 2);
    for (int i = 0; i < 100; i++)
        bear(&survival, 32, LEAK, 1.001);
    assert_true(is_believed(&survival, 16));
    assert_false(is_believed(&survival, 32));
}

TEST(an_age_at_which_others_have_died_is_no_proof)
{
    AUTO_SURVIVAL survival = {0};
    survival_note_followed(&survival, bear(&survival, 16, CHURN, 1), 1.5);
    bear(&survival, 32, CHURN, 2);
    die_on_trial(&survival, 32, 2.8);
    assert_false(is_believed(&survival, 16));
    survival.end = 1.5;
    assert_true(is_believed(&survival, 16));
}

TEST(a_birth_takes_the_place_of_the_sample_at_its_address)
{
    AUTO_SURVIVAL survival = {0};
    survival_note_followed(&survival, bear(&survival, 16, LEAK, 1), 2);
    survival_note_followed(&survival, bear(&survival, 32, 3, 1), 2);
    for (int i = 0; i < 100000; i++)
        assert_non_null(bear(&survival, 16, CHURN, 3));
    assert_false(is_believed(&survival, 16));
    assert_true(is_believed(&survival, 32));
    assert_in_range(survival.samples.count, 2, 5000);
}

TEST(trials_go_to_sites_that_seem_to_last_and_are_unproven)
{
    AUTO_SURVIVAL survival = {0};
    for (uint64_t i = 1; i <= 5; i++) {
        bear(&survival, 16, CHURN, 1);
        survival_note_lasting(&survival, bear(&survival, 1600 * i, LEAK, 1));
    }
    const double unknown = survival_promise(&survival, bear(&survival, 32, 3, 1));
    assert_true(survival_promise(&survival, survival_find(&survival, 16)) < unknown);
    assert_true(survival_promise(&survival, survival_find(&survival, 1600)) > unknown);
    survival_note_followed(&survival, survival_find(&survival, 3200), 2);
    assert_true(survival_promise(&survival, survival_find(&survival, 1600)) < unknown);
}

TEST(and_to_a_sample_that_outlives_its_juniors)
{
    AUTO_SURVIVAL survival = {0};
    bear(&survival, 16, LEAK, 1);
    for (int i = 0; i < 50; i++)
        bear(&survival, 32, LEAK, 1);
    const double unknown = survival_promise(&survival, bear(&survival, 48, 3, 1));
    assert_true(survival_promise(&survival, survival_find(&survival, 16)) > unknown);
    assert_true(survival_promise(&survival, survival_find(&survival, 32)) < unknown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(looking_the_same_is_no_proof),
        cmocka_unit_test(one_trial_speaks_for_a_site_whose_samples_last),
        cmocka_unit_test(where_most_are_lost_a_trial_speaks_for_itself),
        cmocka_unit_test(an_age_at_which_others_have_died_is_no_proof),
        cmocka_unit_test(a_birth_takes_the_place_of_the_sample_at_its_address),
        cmocka_unit_test(trials_go_to_sites_that_seem_to_last_and_are_unproven),
        cmocka_unit_test(and_to_a_sample_that_outlives_its_juniors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
