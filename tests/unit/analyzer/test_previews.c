/* What some texts are said to have in common. */
#include "analyzer/wording/previews.h"
#include "tests/unit/unit.h"

static void assert_common(const char *first, const char *second, const char *expected)
{
    const char *const texts[] = {first, second};
    AUTO_TEXT common = {0};
    append_common_ends(&common, texts, COUNT_OF(texts));
    assert_string_equal(text_string(&common), expected);
}

TEST(it_is_their_ends_in_whole_words)
{
    assert_common("/users/1042/posts", "/users/1052/posts", "/users/*/posts");
    assert_common("alpha", "omega", "*");
    assert_common("", "a b", "*");
}

TEST(the_ends_do_not_overlap_in_the_shortest)
{
    assert_common("a--b", "a---b", "a--*");
}

TEST(no_character_or_escape_is_cut)
{
    assert_common("to é", "to è", "to *");
    assert_common("to \\x01 ", "to \\u2028 ", "to * ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_their_ends_in_whole_words),
        cmocka_unit_test(the_ends_do_not_overlap_in_the_shortest),
        cmocka_unit_test(no_character_or_escape_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
