/* Which of a container's writers is said to grow it. */
#include "analyzer/analysis/holders/writers.h"
#include "tests/unit/unit.h"

static void add(vec_writer_rows *rows, int64_t line, int64_t stack, int64_t net)
{
    vec_push(rows, (struct writer_row){{"f", "app.py", line}, stack, llabs(net), net, 0});
}

/* The line that is chosen where line n, from 1 up, made the nth change; or 0. */
static int64_t choose(const int64_t *nets, size_t count)
{
    AUTO_VEC vec_writer_rows rows = {0};
    for (size_t i = 0; i < count; i++)
        add(&rows, (int64_t)i + 1, (int64_t)i, nets[i]);
    writers_join(&rows, false);
    const struct writer_row *chosen = writers_choose(&rows);
    return chosen != NULL ? chosen->place.line : 0;
}

#define CHOOSE(...) choose((int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

TEST(it_is_the_line_that_adds_most)
{
    assert_int_equal(CHOOSE(10, 300, -40), 2);
    assert_int_equal(CHOOSE(-5, 0), 0);
}

TEST(a_line_that_another_undoes_gives_way)
{
    assert_int_equal(CHOOSE(1000, -997, 30), 3);
    assert_int_equal(CHOOSE(1000, -1002, 500, -499, 6), 5);
    assert_int_equal(CHOOSE(1016, 254, -508, -508), 2);
    assert_int_equal(CHOOSE(1000, -1000, 30, 40), 4);
    assert_int_equal(CHOOSE(1000, -600, 30), 1);
}

TEST(but_a_queue_has_only_its_producer)
{
    assert_int_equal(CHOOSE(-990, 1000), 2);
    assert_int_equal(CHOOSE(1000, -960, 3), 1);
}

TEST(a_line_sums_its_stacks_and_keeps_the_biggest)
{
    AUTO_VEC vec_writer_rows rows = {0};
    add(&rows, 7, 1, 40);
    add(&rows, 7, 2, 50);
    add(&rows, 9, 3, 100);
    add(&rows, 7, 1, 30);
    writers_join(&rows, true);
    assert_int_equal(rows.count, 3);
    writers_join(&rows, false);
    assert_int_equal(rows.count, 2);
    assert_int_equal(rows.items[0].net, 120);
    assert_int_equal(rows.items[0].stack, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_line_that_adds_most),
        cmocka_unit_test(a_line_that_another_undoes_gives_way),
        cmocka_unit_test(but_a_queue_has_only_its_producer),
        cmocka_unit_test(a_line_sums_its_stacks_and_keeps_the_biggest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
