/* What is mapped, and which of its pages hold data. */
#include "dumper/capture/pagemap.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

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

/* More separate runs than one request to the kernel returns. */
TEST(both_ways_of_reading_the_page_map_find_just_the_written_pages)
{
    enum {
        PAGES = 6000
    };
    uint8_t *area =
        mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(area, PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
    uint64_t seed = 1;
    bool written[PAGES];
    for (size_t page = 0; page < PAGES; page++)
        if ((written[page] = random_below(&seed, 3) == 0))
            area[page * PAGE_BYTES] = 1;

    AUTO_PROCESS process = PROCESS_CLOSED;
    struct error error;
    assert_true(process_open(&process, getpid(), &error));
    /* Only this area: the sanitizers' mappings are terabytes. */
    process.source.mappings.list.items[0] =
        *mappings_find(&process.source.mappings, (uintptr_t)area);
    process.source.mappings.list.count = 1;
    for (int may_scan = 0; may_scan < 2; may_scan++) {
        CLEANUP(pages_free) struct pages pages = {0};
        pagemap_read(&process, may_scan, &pages);
        for (size_t page = 0; page < PAGES; page++)
            assert_int_equal(ranges_find(&pages.written, (uintptr_t)area + page * PAGE_BYTES) !=
                                 NULL,
                             written[page]);
    }
    munmap(area, PAGES * PAGE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_become_mappings_that_never_overlap),
        cmocka_unit_test(shared_device_guard_and_kernel_mappings_are_left_alone),
        cmocka_unit_test(ranges_that_touch_are_joined),
        cmocka_unit_test(both_ways_of_reading_the_page_map_find_just_the_written_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
