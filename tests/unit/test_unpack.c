/* Unpacking gives the same bytes, and zeros take no room. */
#include <sys/stat.h>
#include <unistd.h>

#include "common/compression.h"
#include "common/unpack.h"
#include "tests/unit/unit.h"

static int unpack_copy(const uint8_t *bytes, size_t length, const char *magic)
{
    AUTO_FD plain = file_open_unnamed("/tmp");
    AUTO_FD packed = file_open_unnamed("/tmp");
    assert_true(file_write_at(plain, bytes, length, 0));
    assert_int_equal(compression_pack(plain, packed), 0);
    const struct unpack_request request = {"packed", magic, .directories = {"/absent", "/tmp"}};
    struct error error;
    int unpacked;
    assert_true(unpack_file(packed, &request, &unpacked, &error));
    return unpacked;
}

TEST(any_mix_of_data_and_zeros_comes_back)
{
    const size_t lengths[] = {1, 4095, 4096, 4097, MIB - 1, MIB, MIB + 1, 3 * MIB, 3 * MIB + 77};
    uint64_t seed = 1;
    for (size_t i = 0; i < 4 * COUNT_OF(lengths); i++) {
        size_t length = lengths[i / 4];
        AUTO_FREE uint8_t *bytes = NEW_ARRAY(NULL, uint8_t, 2 * length);
        for (size_t left = i % 4 * 200; left > 0; left--)
            bytes[random_below(&seed, length)] = 1;
        bytes[length - 1] = i % 2;
        bytes[0] = 'M';
        AUTO_FD fd = unpack_copy(bytes, length, "M");
        assert_int_equal(lseek(fd, 0, SEEK_END), length);
        assert_true(file_read_at(fd, bytes + length, length, 0));
        assert_memory_equal(bytes, bytes + length, length);
    }
}

TEST(zeros_are_holes)
{
    const size_t length = 64 * MIB;
    AUTO_FREE uint8_t *bytes = NEW_ARRAY(NULL, uint8_t, length);
    for (size_t at = 0; at < length; at += MIB / 2)
        bytes[at] = 'M';
    AUTO_FD fd = unpack_copy(bytes, length, "M");
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    assert_int_equal(status.st_size, length);
    assert_in_range(status.st_blocks * 512, 1, length / 4);
}

TEST(of_another_kind_of_file_only_the_start_is_unpacked)
{
    AUTO_FREE uint8_t *bytes = NEW_ARRAY(NULL, uint8_t, 8 * MIB);
    AUTO_FD fd = unpack_copy(bytes, 8 * MIB, "M");
    assert_in_range(lseek(fd, 0, SEEK_END), 1, 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mix_of_data_and_zeros_comes_back),
        cmocka_unit_test(zeros_are_holes),
        cmocka_unit_test(of_another_kind_of_file_only_the_start_is_unpacked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
