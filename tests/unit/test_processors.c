/* What differs between processors, as far as it can be tested on any one. */
#include <elf.h>

#include "dumper/cpython/layout/layout.h"
#include "dumper/replay/placement.h"
#include "dumper/replay/protocol.h"
#include "tests/unit/unit.h"

#define PYTHON_3_11 0x030b02f0

TEST(on_aarch64_glibcs_layout_comes_first_and_musls_is_that_of_x86_64)
{
    AUTO_VEC vec_layout x86 = {0};
    AUTO_VEC vec_layout arm = {0};
    layout_candidates_on(EM_X86_64, PYTHON_3_11, &x86);
    layout_candidates_on(EM_AARCH64, PYTHON_3_11, &arm);
    assert_int_equal(arm.count, 2 * x86.count);
    assert_false(x86.items[0].is_for_glibc);
    assert_true(arm.items[0].is_for_glibc);
    assert_false(arm.items[1].is_for_glibc);
    /* The GIL comes before it, and has two mutexes. */
    assert_int_equal(arm.items[0].runtime_current_thread, x86.items[0].runtime_current_thread + 16);
    assert_int_equal(arm.items[1].runtime_current_thread, x86.items[0].runtime_current_thread);
    assert_int_equal(arm.items[0].runtime_gil, x86.items[0].runtime_gil);
}

TEST(every_layout_has_its_variant_for_aarch64)
{
    AUTO_VEC vec_layout x86 = {0};
    AUTO_VEC vec_layout arm = {0};
    layout_candidates_on(EM_X86_64, 0, &x86);
    layout_candidates_on(EM_AARCH64, 0, &arm);
    assert_int_equal(arm.count, 2 * x86.count);
    for (size_t i = 0; i < x86.count; i++) {
        assert_int_equal(arm.items[2 * i].release, x86.items[i].release);
        assert_int_equal(arm.items[2 * i].free_threaded, x86.items[i].free_threaded);
    }
}

TEST(the_helpers_window_is_low_and_clear_of_the_target)
{
    AUTO_VEC vec_range spans = {0};
    vec_push(&spans, (struct range){0x400000, GIB});
    assert_true(placement_find_window(&spans) + REPLAY_WINDOW < (uint64_t)1 << 38);

    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        uint64_t start = vec_last(&spans)->end + random_below(&seed, 24) * GIB;
        vec_push(&spans, (struct range){start, start + (1 + random_below(&seed, 20000)) * MIB});
        uint64_t base = placement_find_window(&spans);
        vec_each (span, &spans)
            assert_true(span->end <= base || span->start >= base + REPLAY_WINDOW);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_aarch64_glibcs_layout_comes_first_and_musls_is_that_of_x86_64),
        cmocka_unit_test(every_layout_has_its_variant_for_aarch64),
        cmocka_unit_test(the_helpers_window_is_low_and_clear_of_the_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
