/* Cores from kernels whose pages are not this one's. */
#include <fcntl.h>

#include "dumper/capture/core.h"
#include "dumper/image/realign.h"
#include "tests/unit/mock.h"

#define AREA_PAGES 512
#define AREA_BYTES (AREA_PAGES * PAGE_BYTES)
#define FILE_BYTES (2 * AREA_BYTES)

static void fill(uint8_t *bytes, size_t length, uint64_t *seed)
{
    for (size_t at = 0; at < length; at++)
        bytes[at] = (uint8_t)(1 + random_below(seed, 255));
}

/* Saves the mock as if its kernel had such pages, and opens that core. */
static bool save_and_open(struct mock *mock, uint64_t page_size, const struct scratch *scratch,
                          struct core *core, struct error *error)
{
    static char path[64];
    static struct budget budget = {.limit = GIB};
    snprintf(path, sizeof path, "%s/core", scratch->path);
    mock->source.page_size = page_size;
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(core_write(&mock->image, &(struct origin){0}, &(struct output){.fd = fd}, error));
    return core_open(core, path, NULL, &budget, error);
}

TEST(a_core_keeps_its_page_size_and_its_bytes)
{
    AUTO_SCRATCH scratch = scratch_make();
    CLEANUP(mock_close) struct mock mock;
    mock_open(&mock, "/usr/bin/python3");
    uint64_t seed = 1;
    fill(mock_at(&mock, MOCK_HEAP, MIB), MIB, &seed);
    for (uint64_t size = PAGE_BYTES; size <= LARGEST_PAGE_BYTES; size *= 4) {
        struct error error;
        AUTO_CORE core = CORE_CLOSED;
        assert_true(save_and_open(&mock, size, &scratch, &core, &error));
        assert_int_equal(core.source.page_size, size);
        vec_each (segment, &core.format.segments)
            assert_int_equal(segment->p_offset % size, 0);
        CLEANUP(image_free) struct image image = {0};
        AUTO_ORIGIN origin = {0};
        assert_true(core_load(&core, NULL, &image, &origin, &error));
        assert_memory_equal(image_bytes(&image, MOCK_HEAP, MOCK_HEAP_BYTES),
                            mock_at(&mock, MOCK_HEAP, MOCK_HEAP_BYTES), MOCK_HEAP_BYTES);
    }
}

TEST(a_page_size_that_no_kernel_has_is_damage)
{
    AUTO_SCRATCH scratch = scratch_make();
    CLEANUP(mock_close) struct mock mock;
    mock_open(&mock, "/usr/bin/python3");
    const uint64_t sizes[] = {512, 3 * PAGE_BYTES, 2 * LARGEST_PAGE_BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct error error;
        AUTO_CORE core = CORE_CLOSED;
        assert_false(save_and_open(&mock, sizes[i], &scratch, &core, &error));
        assert_contains(error.cause, "page size");
    }
}

/* What each small page of the area reads as, and may be used for. */
struct area {
    uint8_t bytes[AREA_BYTES];
    int protections[AREA_PAGES];
};

static void read_extents(const struct image *image, struct area *area)
{
    memset(area, 0, sizeof *area);
    vec_each (extent, &image->extents) {
        uint64_t at = extent->address - MOCK_HEAP;
        assert_true(at + extent->length <= AREA_BYTES);
        assert_true(file_read_at(extent->fd, area->bytes + at, extent->length, extent->offset));
        for (uint64_t page = at; page < at + extent->length; page += PAGE_BYTES)
            area->protections[page / PAGE_BYTES] = extent->protection;
    }
}

/* Short pieces of a file at any small page, some over others and some of them code. */
static void scatter_extents(struct image *image, int fd, uint64_t *seed)
{
    for (int i = 0; i < 24; i++) {
        struct extent extent = {MOCK_HEAP + random_below(seed, AREA_PAGES - 8) * PAGE_BYTES,
                                (1 + random_below(seed, 8)) * PAGE_BYTES,
                                random_below(seed, AREA_PAGES) * PAGE_BYTES, fd,
                                random_below(seed, 3) == 0 ? PROT_READ | PROT_EXEC : PROT_READ};
        image_add_extent(image, extent);
        vec_push(&image->data, (struct range){extent.address, extent.address + extent.length});
    }
}

TEST(small_pages_read_the_same_on_a_kernel_with_larger_ones)
{
    uint64_t seed = 1;
    AUTO_FREE uint8_t *stored = NEW_ARRAY(NULL, uint8_t, FILE_BYTES);
    fill(stored, FILE_BYTES, &seed);
    AUTO_FD fd = memfd_create("core", MFD_CLOEXEC);
    assert_true(file_write_at(fd, stored, FILE_BYTES, 0));
    AUTO_FREE struct area *areas = NEW_ARRAY(NULL, struct area, 2);
    for (int round = 0; round < 20; round++) {
        const uint64_t ours = round % 2 == 0 ? 16 * KIB : 64 * KIB;
        CLEANUP(image_free) struct image image = {.source = &(struct source){.name = "the core"}};
        scatter_extents(&image, fd, &seed);
        read_extents(&image, &areas[0]);
        struct error error;
        assert_true(realign_extents(&image, ours, &error));
        vec_each (extent, &image.extents)
            assert_int_equal((extent->address | extent->length | extent->offset) % ours, 0);
        read_extents(&image, &areas[1]);
        assert_memory_equal(areas[0].bytes, areas[1].bytes, AREA_BYTES);
        for (size_t page = 0; page < AREA_PAGES; page++)
            assert_int_equal(areas[0].protections[page] & ~areas[1].protections[page], 0);

        size_t files = image.files.count;
        assert_true(realign_extents(&image, ours, &error));
        assert_int_equal(image.files.count, files);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_core_keeps_its_page_size_and_its_bytes),
        cmocka_unit_test(a_page_size_that_no_kernel_has_is_damage),
        cmocka_unit_test(small_pages_read_the_same_on_a_kernel_with_larger_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
