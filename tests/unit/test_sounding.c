/* Finding the resident pages of a mapping, on a made-up kernel that allocates what is read. */
#include "dumper/process/sounding.h"
#include "tests/unit/unit.h"

#include <math.h>

#define START ((uint64_t)0x10000000)
#define PAGES 2000 /* three of gVisor's units, and a short one */
#define UNIT (SOUNDING_UNIT / PAGE_BYTES)

struct kernel {
    bool is_resident[PAGES];
    uint32_t unit; /* the pages that it allocates at once */
    uint64_t growth;
};

static int64_t touch(const struct sounder *sounder, struct range range)
{
    struct kernel *kernel = sounder->source->owner;
    assert_true(range.start >= START && range.end <= START + PAGES * PAGE_BYTES);
    uint64_t before = kernel->growth;
    for (uint64_t page = (range.start - START) / PAGE_BYTES;
         page < (range.end - START) / PAGE_BYTES; page++) {
        if (kernel->is_resident[page])
            continue;
        uint64_t first = ROUND_DOWN(page, kernel->unit);
        for (uint64_t i = first; i < MIN(first + kernel->unit, PAGES); i++) {
            kernel->growth += kernel->is_resident[i] ? 0 : PAGE_BYTES;
            kernel->is_resident[i] = true;
        }
    }
    return (int64_t)(kernel->growth - before);
}

/* Returns the gap, or an empty range if none was found. */
static struct range sound(struct kernel *kernel, bool is_stack, uint64_t reach)
{
    uint64_t resident = 0;
    for (size_t page = 0; page < PAGES; page++)
        resident += kernel->is_resident[page] ? PAGE_BYTES : 0;
    const struct sounder sounder = {touch, &(struct source){.owner = kernel}, INFINITY};
    struct range mapping = {START, START + PAGES * PAGE_BYTES};
    struct range gap;
    return sounder_find_gap(&sounder, mapping, resident, is_stack, reach, &gap) ? gap
                                                                                : (struct range){0};
}

TEST(pages_at_the_ends_are_found_for_nothing)
{
    const struct {
        uint64_t head;
        uint64_t tail;
        bool is_stack;
    } shapes[] = {
        {UNIT, 0, false},         {2 * UNIT, 0, false},        {21, 0, false},
        {0, PAGES % UNIT, false}, {UNIT, PAGES % UNIT, false}, {0, 21, true},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct kernel kernel = {.unit = UNIT};
        memset(kernel.is_resident, true, shapes[i].head);
        memset(kernel.is_resident + PAGES - shapes[i].tail, true, shapes[i].tail);
        struct range gap = sound(&kernel, shapes[i].is_stack, 2 * SOUNDING_UNIT);
        assert_int_equal(gap.start, START + shapes[i].head * PAGE_BYTES);
        assert_int_equal(gap.end, START + (PAGES - shapes[i].tail) * PAGE_BYTES);
        assert_int_equal(kernel.growth, 0);
    }
}

TEST(no_resident_page_is_ever_missed)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct kernel kernel = {.unit = 1U << random_below(&seed, 10)};
        for (uint32_t runs = 1 + random_below(&seed, 3); runs > 0; runs--)
            memset(kernel.is_resident + random_below(&seed, PAGES - 200), true,
                   1 + random_below(&seed, 200));
        const struct kernel before = kernel;
        struct range gap = sound(&kernel, round % 2, UINT64_MAX);
        assert_in_range(gap.start, START, gap.end);
        for (uint64_t at = gap.start; at < gap.end; at += PAGE_BYTES)
            assert_false(before.is_resident[(at - START) / PAGE_BYTES]);
    }
}

TEST(a_wrong_guess_costs_no_more_than_the_reach_however_often_it_is_made)
{
    struct kernel kernel = {.is_resident[1000] = true, .unit = 4};
    for (int dump = 0; dump < 20; dump++)
        assert_int_equal(sound(&kernel, false, 16 * PAGE_BYTES).end, 0);
    assert_in_range(kernel.growth, 1, 16 * PAGE_BYTES);
}

/* There the page of zeros is read, and would pass for every page that is sought. */
TEST(linux_is_not_sounded)
{
    struct sounder sounder;
    assert_false(sounder_open(&sounder, &PROCESS_CLOSED, INFINITY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_at_the_ends_are_found_for_nothing),
        cmocka_unit_test(no_resident_page_is_ever_missed),
        cmocka_unit_test(a_wrong_guess_costs_no_more_than_the_reach_however_often_it_is_made),
        cmocka_unit_test(linux_is_not_sounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
