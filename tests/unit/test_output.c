/* An output file appears complete or not at all, and replaces another only when told to. */
#include "common/file.h"
#include "tests/unit/unit.h"

#include <unistd.h>

static void start(struct output *output, const struct scratch *scratch, struct text *path,
                  bool replace)
{
    struct error error;
    text_printf(path, "%s/out", scratch->path);
    assert_true(output_open(output, text_string(path), replace, &error));
    assert_true(file_write_at(output->fd, "new", 3, 0));
}

static void assert_holds(const struct text *path, const char *expected)
{
    AUTO_TEXT content = {0};
    assert_true(file_read_text(&content, "%s", text_string(path)));
    assert_string_equal(text_string(&content), expected);
}

TEST(nothing_has_a_name_before_the_commit)
{
    AUTO_SCRATCH scratch = scratch_make();
    AUTO_TEXT path = {0};
    AUTO_OUTPUT output = OUTPUT_CLOSED;
    start(&output, &scratch, &path, false);
    assert_int_equal(rmdir(scratch.path), 0);
}

TEST(a_file_that_appears_meanwhile_is_kept)
{
    AUTO_SCRATCH scratch = scratch_make();
    AUTO_TEXT path = {0};
    AUTO_OUTPUT output = OUTPUT_CLOSED;
    struct error error;
    start(&output, &scratch, &path, false);
    scratch_write(&scratch, "out", "old");
    assert_false(output_commit(&output, &error));
    assert_contains(error.cause, "already exists");
    assert_holds(&path, "old");
    assert_int_equal(unlink(text_string(&path)), 0);
    assert_int_equal(rmdir(scratch.path), 0);
}

TEST(a_file_is_replaced_only_at_the_commit)
{
    AUTO_SCRATCH scratch = scratch_make();
    AUTO_TEXT path = {0};
    AUTO_OUTPUT output = OUTPUT_CLOSED;
    struct error error;
    scratch_write(&scratch, "out", "old");
    start(&output, &scratch, &path, true);
    assert_holds(&path, "old");
    assert_true(output_commit(&output, &error));
    assert_holds(&path, "new");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_has_a_name_before_the_commit),
        cmocka_unit_test(a_file_that_appears_meanwhile_is_kept),
        cmocka_unit_test(a_file_is_replaced_only_at_the_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
