/* A read that fails leaves the open snapshot as good as it was. */
#include "schema/read/holders.h"
#include "schema/read/statement.h"
#include "tests/unit/unit.h"

#define OPEN(snapshot)                                                                             \
    AUTO_ROUTES routes = {0};                                                                      \
    CLEANUP(snapshot_close) struct snapshot snapshot;                                              \
    struct error error = {0};                                                                      \
    assert_true(snapshot_open(&snapshot, FIXTURES "/format1.db.zst", &routes, &error))

static void assert_readable(struct snapshot *snapshot)
{
    AUTO_HOLDER_LIST holders = snapshot_holders(snapshot);
    int64_t size = 0;
    vec_each (holder, &holders.rows)
        size += holder->size;
    assert_true(size > 0);
    assert_int_equal(size, snapshot->facts.size);
}

TEST(reads_go_on_after_a_failure_which_is_told_once)
{
    OPEN(snapshot);
    assert_string_equal(snapshot_object(&snapshot, snapshot.object_count).type, "");
    assert_readable(&snapshot);
    assert_true(snapshot_take_failure(&snapshot, &error));
    assert_contains(error.cause, "an object is missing");
    assert_readable(&snapshot);
    assert_false(snapshot_take_failure(&snapshot, &error));
}

TEST(a_users_statement_that_fails_is_not_the_snapshots_failure)
{
    static const char *const statements[] = {
        "SELEKT",
        "DELETE FROM fact",
        "ATTACH 'other' AS other",
        "SELECT 1; SELECT 2",
        "",
        "SELECT abs(-9223372036854775807 - 1)",
    };
    OPEN(snapshot);
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        AUTO_STATEMENT statement = {0};
        assert_false(statement_open(&statement, &snapshot, statements[i], &error) &&
                     (statement_next(&statement) || statement_check(&statement, &error)));
    }
    assert_readable(&snapshot);
    assert_false(snapshot_take_failure(&snapshot, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_go_on_after_a_failure_which_is_told_once),
        cmocka_unit_test(a_users_statement_that_fails_is_not_the_snapshots_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
