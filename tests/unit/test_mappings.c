/* What is mapped, and sets of addresses. */
#include "dumper/target/mappings.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>

static const char maps[] =
    "00400000-00401000 r-xp 00002000 fe:00 1234       /opt/my app/python (deleted)\n"
    "00500000-00502000 rw-p 00000000 00:00 0 \n"
    "this is no mapping\n"
    "00501000-00503000 rw-p 00000000 00:00 0 \n"
    "00600000-00601000 rw-s 00000000 00:01 77         /dev/zero (deleted)\n"
    "00700000-00701000 rw-p 00000000 00:05 9          /dev/nvidia0\n"
    "00800000-00801000 ---p 00000000 00:00 0 \n"
    "00900000-00901000 r--p 00000000 00:00 0          [vvar]\n"
    "00a00000-00a01000 rw-p 00000000 00:00 0          [heap]";

TEST(lines_become_mappings_that_never_overlap)
{
    CLEANUP(mappings_free) struct mappings mappings = {0};
    mappings_parse(&mappings, maps);
    assert_int_equal(mappings.list.count, 7);
    const struct mapping *program = mappings_find(&mappings, 0x400fff);
    assert_string_equal(mapping_name(&mappings, program), "/opt/my app/python (deleted)");
    assert_int_equal(program->offset, 0x2000);
    assert_int_equal(program->inode, 1234);
    assert_int_equal(program->protection, PROT_READ | PROT_EXEC);
    assert_null(mappings_find(&mappings, 0x401000));
    assert_null(mappings_find(&mappings, 0x502000));
}

TEST(shared_device_guard_and_kernel_mappings_are_left_alone)
{
    CLEANUP(mappings_free) struct mappings mappings = {0};
    mappings_parse(&mappings, maps);
    vec_each (mapping, &mappings.list)
        assert_int_equal(mapping_is_private_memory(&mappings, mapping),
                         mapping->start < 0x600000 || mapping->start == 0xa00000);
}

TEST(ranges_that_touch_are_joined)
{
    AUTO_VEC vec_range ranges = {0};
    const struct range unsorted[] = {{50, 60}, {10, 30}, {12, 20}, {30, 40}};
    for (size_t i = 0; i < COUNT_OF(unsorted); i++)
        vec_push(&ranges, unsorted[i]);
    ranges_normalize(&ranges);
    const struct range expected[] = {{10, 40}, {50, 60}};
    assert_int_equal(ranges.count, COUNT_OF(expected));
    assert_memory_equal(ranges.items, expected, sizeof expected);
    assert_null(ranges_find(&ranges, 40));
}

static vec_range random_ranges(uint64_t *seed)
{
    vec_range ranges = {0};
    for (uint64_t at = 0; at < 200; at++)
        if (random_below(seed, 3) > 0)
            ranges_append(&ranges, at, at + 1);
    return ranges;
}

TEST(subtracting_leaves_what_only_the_first_has)
{
    for (uint64_t seed = 0; seed < 20000;) {
        uint64_t again = seed;
        AUTO_VEC vec_range first = random_ranges(&seed);
        AUTO_VEC vec_range second = random_ranges(&seed);
        AUTO_VEC vec_range left = random_ranges(&again);
        ranges_subtract(&left, &second);
        for (uint64_t at = 0; at <= 200; at++)
            assert_int_equal(ranges_find(&left, at) != NULL,
                             ranges_find(&first, at) != NULL && ranges_find(&second, at) == NULL);
    }
}

TEST(coarsening_closes_the_narrowest_gaps)
{
    struct range items[] = {{0, 1}, {3, 4}, {50, 51}, {52, 53}, {60, 61}};
    vec_range ranges = {items, COUNT_OF(items), COUNT_OF(items), NULL};
    ranges_coarsen(&ranges, 3);
    const struct range expected[] = {{0, 4}, {50, 53}, {60, 61}};
    assert_int_equal(ranges.count, COUNT_OF(expected));
    assert_memory_equal(items, expected, sizeof expected);
}

TEST(ranges_are_intersected_and_subtracted_as_sets_of_addresses_are)
{
    for (uint64_t seed = 0, round = 0; round < 200; round++) {
        bool in[2][40];
        AUTO_VEC vec_range both = {0};
        AUTO_VEC vec_range only = {0};
        AUTO_VEC vec_range other = {0};
        for (uint64_t at = 0; at < COUNT_OF(in[0]); at++) {
            if ((in[0][at] = random_below(&seed, 4) > 0)) {
                ranges_append(&both, at, at + 1);
                ranges_append(&only, at, at + 1);
            }
            if ((in[1][at] = random_below(&seed, 2) > 0))
                ranges_append(&other, at, at + 1);
        }
        ranges_intersect(&both, &other);
        ranges_subtract(&only, &other);
        for (uint64_t at = 0; at < COUNT_OF(in[0]); at++) {
            assert_int_equal(ranges_find(&both, at) != NULL, in[0][at] && in[1][at]);
            assert_int_equal(ranges_find(&only, at) != NULL, in[0][at] && !in[1][at]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_are_intersected_and_subtracted_as_sets_of_addresses_are),
        cmocka_unit_test(lines_become_mappings_that_never_overlap),
        cmocka_unit_test(shared_device_guard_and_kernel_mappings_are_left_alone),
        cmocka_unit_test(ranges_that_touch_are_joined),
        cmocka_unit_test(subtracting_leaves_what_only_the_first_has),
        cmocka_unit_test(coarsening_closes_the_narrowest_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
