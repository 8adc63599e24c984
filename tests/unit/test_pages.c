/* Which pages of a process are chosen for the copy, with a pagemap and without. */
#include "dumper/capture/phantoms.h"
#include "dumper/capture/selection.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* A mapping of this process's own, between two that keep it from merging with a neighbour. */
struct area {
    uint8_t *bytes;
    uint64_t length;
    struct process process;
};

static void area_open(struct area *area, uint64_t length)
{
    uint8_t *all = mmap(NULL, length + 2 * PAGE_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *area = (struct area){all + PAGE_BYTES, length, PROCESS_CLOSED};
    assert_int_equal(mprotect(area->bytes, length, PROT_READ | PROT_WRITE), 0);
    madvise(area->bytes, length, MADV_NOHUGEPAGE);
    struct error error;
    assert_true(process_open(&area->process, getpid(), &error));
    /* Only this area: the sanitizers' mappings are terabytes. */
    struct mappings *mappings = &area->process.source.mappings;
    mappings->list.items[0] = *mappings_find(mappings, (uintptr_t)area->bytes);
    mappings->list.count = 1;
}

static void area_close(struct area *area)
{
    process_close(&area->process);
    munmap(area->bytes - PAGE_BYTES, area->length + 2 * PAGE_BYTES);
}

static bool has_page(const struct pages *pages, const struct area *area, uint64_t offset)
{
    return ranges_find(&pages->written, (uintptr_t)area->bytes + offset) != NULL;
}

/* More separate runs than one request to the kernel returns. */
TEST(both_ways_of_reading_the_page_map_find_just_the_written_pages)
{
    bool written[6000];
    CLEANUP(area_close) struct area area;
    area_open(&area, COUNT_OF(written) * PAGE_BYTES);
    uint64_t seed = 1;
    for (size_t page = 0; page < COUNT_OF(written); page++)
        if ((written[page] = random_below(&seed, 3) == 0))
            area.bytes[page * PAGE_BYTES] = 1;
    for (int may_scan = 0; may_scan < 2; may_scan++) {
        CLEANUP(pages_free) struct pages pages = {0};
        assert_true(
            pagemap_read(&area.process, &(struct pagemap_query){may_scan, INFINITY, NULL}, &pages));
        for (size_t page = 0; page < COUNT_OF(written); page++)
            assert_int_equal(has_page(&pages, &area, page * PAGE_BYTES), written[page]);
        assert_false(
            pagemap_read(&area.process, &(struct pagemap_query){may_scan, 0, NULL}, &pages));
    }
}

TEST(what_is_known_of_a_vast_mapping_never_hides_a_new_page)
{
    CLEANUP(area_close) struct area area;
    area_open(&area, 16 * GIB);
    CLEANUP(pages_free) struct pages earlier = {0};
    CLEANUP(pages_free) struct pages pages = {0};
    const struct pagemap_query query = {false, INFINITY, &earlier.written};
    area.bytes[GIB] = 1;
    assert_true(
        pagemap_read(&area.process, &(struct pagemap_query){false, INFINITY, NULL}, &earlier));

    area.bytes[GIB + PAGE_BYTES] = 1;
    assert_true(pagemap_read(&area.process, &query, &pages));
    assert_int_equal(ranges_length(&pages.written), 2 * PAGE_BYTES);

    /* A page that is only read, near the known ones, could be counted in place of the far one. */
    area.bytes[9 * GIB] = ((volatile uint8_t *)area.bytes)[GIB + 2 * PAGE_BYTES] + 1;
    assert_true(pagemap_read(&area.process, &query, &pages));
    assert_true(has_page(&pages, &area, GIB));
    assert_true(has_page(&pages, &area, 9 * GIB));
    assert_int_equal(pages.written.count, 2);
}

TEST(a_small_read_leaves_an_untouched_page_so)
{
    CLEANUP(area_close) struct area area;
    area_open(&area, 2 * PAGE_BYTES);
    area.bytes[PAGE_BYTES - 1] = 7;
    uint64_t address = (uintptr_t)area.bytes + PAGE_BYTES - 1;
    assert_int_equal(source_word(&area.process.source, address), 7);
    enum page_state states[2];
    assert_true(pagemap_read_states(&area.process, address, 2, states));
    assert_int_equal(states[0], PAGE_EXCLUSIVE);
    assert_int_equal(states[1], PAGE_ABSENT);
}

TEST(a_guard_region_is_not_taken_for_swap)
{
    const int guard_install = 102;
    CLEANUP(area_close) struct area area;
    area_open(&area, 3 * PAGE_BYTES);
    memset(area.bytes, 1, area.length);
    if (madvise(area.bytes + PAGE_BYTES, PAGE_BYTES, guard_install) != 0)
        return; /* before Linux 6.13 there are none */
    for (int may_scan = 0; may_scan < 2; may_scan++) {
        CLEANUP(pages_free) struct pages pages = {0};
        assert_true(
            pagemap_read(&area.process, &(struct pagemap_query){may_scan, INFINITY, NULL}, &pages));
        assert_int_equal(pages.swapped.count, 0);
        assert_int_equal(ranges_length(&pages.written), 2 * PAGE_BYTES);
    }
    area.process.status.swap = MIB;
    assert_int_equal(source_word(&area.process.source, (uintptr_t)area.bytes + PAGE_BYTES), 0);
    assert_false(area.process.missed_swapped_page);
}

/* Of eight pages the first four look swapped, and the second and the last can't be read. Returns
 * the bytes that count as lost. */
static uint64_t lose_pages(uint64_t swap, struct pages *pages)
{
    pages_add(pages, 0, 4 * PAGE_BYTES, true);
    pages_add(pages, 4 * PAGE_BYTES, 8 * PAGE_BYTES, false);
    AUTO_VEC vec_range unreadable = {0};
    vec_push(&unreadable, (struct range){7 * PAGE_BYTES, 8 * PAGE_BYTES});
    vec_push(&unreadable, (struct range){PAGE_BYTES, 2 * PAGE_BYTES});
    phantoms_drop_guards(pages, &unreadable, swap);
    return ranges_length(&unreadable);
}

TEST(an_unreadable_page_that_only_looks_swapped_is_an_unmarked_guard)
{
    CLEANUP(pages_free) struct pages guarded = {0};
    assert_int_equal(lose_pages(3 * PAGE_BYTES, &guarded), PAGE_BYTES);
    assert_int_equal(ranges_length(&guarded.swapped), 3 * PAGE_BYTES);
    assert_null(ranges_find(&guarded.written, PAGE_BYTES));

    CLEANUP(pages_free) struct pages on_a_bad_disk = {0};
    assert_int_equal(lose_pages(4 * PAGE_BYTES, &on_a_bad_disk), 2 * PAGE_BYTES);
    assert_int_equal(ranges_length(&on_a_bad_disk.swapped), 4 * PAGE_BYTES);
}

TEST(with_nothing_in_swap_a_page_that_looks_swapped_is_resident_or_a_guard)
{
    CLEANUP(pages_free) struct pages pages = {0};
    pages_add(&pages, PAGE_BYTES, 4 * PAGE_BYTES, true);
    pages_find_moving(&pages, PAGE_BYTES);
    assert_int_equal(ranges_length(&pages.swapped), 3 * PAGE_BYTES);
    pages_find_moving(&pages, 0);
    assert_int_equal(pages.swapped.count, 0);
    AUTO_VEC vec_range unreadable = {0};
    vec_push(&unreadable, (struct range){PAGE_BYTES, 2 * PAGE_BYTES});
    phantoms_drop_guards(&pages, &unreadable, 0);
    assert_int_equal(unreadable.count, 0);
    assert_int_equal(ranges_length(&pages.written), 2 * PAGE_BYTES);
}

static const char maps[] = "10000000-20000000 rw-p 0 00:00 0 [heap]\n" /* 200 of 256 MiB */
                           "30000000-70000000 rw-p 0 00:00 0 \n"       /* 1 MiB of 1 GiB */
                           "80000000-90000000 rw-p 0 00:00 0 \n"       /* untouched */
                           "a0000000-a0001000 ---p 0 00:00 0 \n"
                           "a0001000-b0000000 rw-p 0 00:00 0 \n"; /* a stack */

static struct selection select_blindly(uint64_t allowance, uint64_t second_stack_pointer,
                                       bool has_zero_page)
{
    CLEANUP(mappings_free) struct mappings mappings = {0};
    mappings_parse(&mappings, maps);
    const uint64_t resident[] = {200 * MIB, MIB, 0, 0, 2 * PAGE_BYTES};
    AUTO_VEC vec_residency residency = {0};
    for (size_t i = 0; i < COUNT_OF(resident); i++)
        vec_push(&residency,
                 (struct residency){mappings.list.items[i].start, mappings.list.items[i].end,
                                    .resident = resident[i], .anonymous = resident[i]});
    uint64_t pointers[] = {second_stack_pointer, 0xb0000000 - 5000};
    struct selection selection = {0};
    selection_make_blindly(&selection,
                           &(struct blind_view){&mappings, &residency,
                                                &(vec_u64){pointers, 2, 2, NULL}, PAGE_BYTES,
                                                .has_zero_page = has_zero_page},
                           allowance);
    return selection;
}

TEST(without_a_pagemap_dense_mappings_and_live_stacks_are_read)
{
    /* A coroutine's stack is in the heap, all of which is wanted even so. */
    struct selection selection = select_blindly(UINT64_MAX, 0x18000000, false);
    const struct range expected[] = {{0x10000000, 0x20000000}, {0xafffe000, 0xb0000000}};
    assert_int_equal(selection.pages.written.count, COUNT_OF(expected));
    assert_memory_equal(selection.pages.written.items, expected, sizeof expected);
    assert_int_equal(selection.growth, 56 * MIB);
    assert_int_equal(selection.omitted.scattered, MIB);
    pages_free(&selection.pages);
}

TEST(without_a_pagemap_or_room_only_what_is_all_resident_is_read)
{
    struct selection selection = select_blindly(55 * MIB, 0, false);
    assert_int_equal(ranges_length(&selection.pages.written), 2 * PAGE_BYTES);
    assert_int_equal(selection.growth, 0);
    assert_int_equal(selection.omitted.scattered, 201 * MIB);
    pages_free(&selection.pages);
}

TEST(where_untouched_pages_cost_only_tables_a_sparse_mapping_is_read_too)
{
    struct selection selection = select_blindly(55 * MIB, 0, true);
    assert_non_null(ranges_find(&selection.pages.written, 0x30000000));
    assert_null(ranges_find(&selection.pages.written, 0x80000000));
    assert_in_range(selection.growth, 2 * MIB, 3 * MIB);
    assert_int_equal(selection.omitted.scattered, 0);
    pages_free(&selection.pages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ways_of_reading_the_page_map_find_just_the_written_pages),
        cmocka_unit_test(what_is_known_of_a_vast_mapping_never_hides_a_new_page),
        cmocka_unit_test(a_small_read_leaves_an_untouched_page_so),
        cmocka_unit_test(a_guard_region_is_not_taken_for_swap),
        cmocka_unit_test(an_unreadable_page_that_only_looks_swapped_is_an_unmarked_guard),
        cmocka_unit_test(with_nothing_in_swap_a_page_that_looks_swapped_is_resident_or_a_guard),
        cmocka_unit_test(without_a_pagemap_dense_mappings_and_live_stacks_are_read),
        cmocka_unit_test(without_a_pagemap_or_room_only_what_is_all_resident_is_read),
        cmocka_unit_test(where_untouched_pages_cost_only_tables_a_sparse_mapping_is_read_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
