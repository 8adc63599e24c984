/* When read-ahead is turned off, as the kernel tells it, and when a dump is given up. */
#include <sys/mman.h>

#include "dumper/pipeline/thrashing.h"
#include "tests/unit/unit.h"

#define ON_DISK GIB

static void *map_afresh(void)
{
    void *memory = mmap(NULL, MIB, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

static bool has_read_ahead(const void *mapping)
{
    FILE *smaps = fopen("/proc/self/smaps", "re");
    assert_non_null(smaps);
    char line[1024];
    bool is_found = false;
    while (fgets(line, sizeof line, smaps) != NULL) {
        is_found = is_found || strtoull(line, NULL, 16) == (uintptr_t)mapping;
        if (is_found && strncmp(line, "VmFlags:", 8) == 0)
            break;
    }
    fclose(smaps);
    assert_true(is_found);
    return strstr(line, " rr ") == NULL;
}

TEST(a_dump_that_fits_its_cache_keeps_read_ahead)
{
    void *mapping = map_afresh();
    struct thrashing thrashing = {.read_before = 100 * ON_DISK};
    assert_false(thrashing_is_hopeless(&thrashing, 112 * ON_DISK, ON_DISK));
    assert_true(has_read_ahead(mapping));
}

TEST(read_ahead_goes_first_and_for_later_mappings_too)
{
    void *early = map_afresh();
    struct thrashing thrashing = {0};
    assert_false(thrashing_is_hopeless(&thrashing, 40 * ON_DISK, ON_DISK));
    assert_false(has_read_ahead(early));

    void *late = map_afresh();
    assert_true(has_read_ahead(late));
    assert_false(thrashing_is_hopeless(&thrashing, 46 * ON_DISK, ON_DISK));
    assert_false(has_read_ahead(late));

    assert_true(thrashing_is_hopeless(&thrashing, 60 * ON_DISK, ON_DISK));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dump_that_fits_its_cache_keeps_read_ahead),
        cmocka_unit_test(read_ahead_goes_first_and_for_later_mappings_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
