/* Escaping, and quantities as people read and write them. */
#include "common/format.h"
#include "tests/unit/unit.h"

static void assert_escaped(const char *bytes, const char *expected)
{
    AUTO_TEXT text = {0};
    text_append_escaped(&text, bytes, strlen(bytes));
    assert_string_equal(text_string(&text), expected);
}

TEST(escaping_keeps_text_and_disarms_the_rest)
{
    assert_escaped("na\u00efve \u20ac \U0001f600", "na\u00efve \u20ac \U0001f600");
    assert_escaped("\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f");
    assert_escaped("\xc2\x9b", "\\x9b");       /* the one-character form of ESC [ */
    assert_escaped("\xed\xa0\x80", "\\ud800"); /* a lone surrogate */
    assert_escaped("\xe2\x80\xa8", "\\u2028");
    assert_escaped("\xc0\xaf", "\\xc0\\xaf"); /* overlong */
    assert_escaped("\xe2\x82", "\\xe2\\x82"); /* cut short */
}

TEST(escaping_twice_changes_nothing)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[8];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_below(&seed, 256);
        AUTO_TEXT once = {0};
        text_append_escaped(&once, bytes, sizeof bytes);
        vec_each (byte, &once.bytes)
            assert_true((uint8_t)*byte >= ' ');
        assert_escaped(text_string(&once), text_string(&once));
    }
}

TEST(width_is_in_columns)
{
    assert_int_equal(string_width("caf\u00e9"), 4);
    assert_int_equal(string_width("cafe\u0301"), 4);
    assert_int_equal(string_width("\u6f22\u5b57"), 4);
}

TEST(distance_counts_edits_and_ignores_case)
{
    assert_int_equal(string_distance("Summary", "summary"), 0);
    assert_int_equal(string_distance("sumary", "summary"), 1);
    assert_int_equal(string_distance("", "diff"), 4);
}

#define assert_formatted(call, expected)                                                           \
    do {                                                                                           \
        struct formatted formatted = call;                                                         \
        assert_string_equal(formatted.text, expected);                                             \
    } while (0)

TEST(quantities_are_written_for_people)
{
    assert_formatted(format_bytes(1023), "1023 B");
    assert_formatted(format_bytes(1536), "1.5 KiB");
    assert_formatted(format_bytes(MIB - 1), "1.0 MiB");
    assert_formatted(format_bytes(INT64_MIN), "-8.0 EiB");
    assert_formatted(format_bytes_delta(300 * MIB), "+300 MiB");
    assert_formatted(format_count(INT64_MIN), "-9,223,372,036,854,775,808");
    assert_formatted(format_count_delta(1000), "+1,000");
    assert_formatted(format_duration(0.0123), "12 ms");
    assert_formatted(format_duration(0.9999), "1.0 s");
    assert_formatted(format_time(86400), "1970-01-02T00:00:00Z");
    assert_formatted(format_share(1, 0), "0%");
}

TEST(sizes_and_durations_take_units)
{
    uint64_t bytes;
    double seconds;
    assert_true(parse_bytes("1.5GiB", &bytes) && bytes == 1536 * MIB);
    assert_true(parse_bytes("10m", &bytes) && bytes == 10 * MIB);
    assert_true(parse_bytes("512", &bytes) && bytes == 512);
    assert_true(parse_duration("500ms", &seconds) && seconds == 0.5);
    assert_true(parse_duration("2m", &seconds) && seconds == 120);
    assert_true(parse_duration("1.5d", &seconds) && seconds == 36 * 3600);
}

TEST(units_are_in_either_letter_case)
{
    const char *sizes[] = {"1GIB", "1gib", "1Gi", "1GI", "1GB", "1g", "1024MIB", "1048576 kB"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t bytes = 0;
        assert_true(parse_bytes(sizes[i], &bytes));
        assert_int_equal(bytes, GIB);
    }
    const char *times[] = {"1D",     "24H",        "1440M",        "1440Min",
                           "86400S", "86400000MS", "86400000000US"};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        double seconds = 0;
        assert_true(parse_duration(times[i], &seconds));
        assert_float_equal(seconds, 86400, 1e-3);
    }
}

TEST(what_is_no_quantity_is_refused)
{
    const char *wrong[] = {
        "", "-1", " 1", "1x", "nan", "inf", "1e3", "0x10", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        uint64_t number;
        double seconds;
        assert_false(parse_count(wrong[i], &number));
        assert_false(parse_bytes(wrong[i], &number));
        assert_false(parse_duration(wrong[i], &seconds));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escaping_keeps_text_and_disarms_the_rest),
        cmocka_unit_test(escaping_twice_changes_nothing),
        cmocka_unit_test(width_is_in_columns),
        cmocka_unit_test(distance_counts_edits_and_ignores_case),
        cmocka_unit_test(quantities_are_written_for_people),
        cmocka_unit_test(sizes_and_durations_take_units),
        cmocka_unit_test(units_are_in_either_letter_case),
        cmocka_unit_test(what_is_no_quantity_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
