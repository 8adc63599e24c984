/* The grammar of paths: what is printed is matched, whatever the names hold. */
#include "common/graph/label.h"
#include "tests/unit/unit.h"

static void append_noise(struct text *text, uint64_t *seed, uint32_t most)
{
    static const char *const pieces[] = {".", "[", "]", "<", ">",        "'", "a",
                                         "7", "#", " ", "*", "<thread ", "(", "){2}"};
    for (uint32_t left = random_below(seed, most); left > 0; left--)
        text_append(text, pieces[random_below(seed, COUNT_OF(pieces))]);
}

TEST(labels_read_as_python)
{
    static const struct {
        struct label label;
        const char *path;
        const char *pattern;
    } cases[] = {
        {{LABEL_ATTRIBUTE, "name", 4, ""}, ".name", ".name"},
        {{LABEL_DATA_ATTRIBUTE, "", 4, ""}, ".<#4>", ".*"},
        {{LABEL_INDEX, "", 4, ""}, "[4]", "[*]"},
        {{LABEL_FIELD, "", 1, ""}, "[1]", "[1]"},
        {{LABEL_KEY, "a.b", 4, ""}, "['a.b']", "['a.b']"},
        {{LABEL_DATA_KEY, "", 4, ""}, "[#4]", "[*]"},
        {{LABEL_NUMBER_KEY, "-42", 4, ""}, "[-42]", "[*]"},
        {{LABEL_LOCAL, "rows", 4, "parse"}, ".<parse>.rows", ".<parse>.rows"},
        {{LABEL_LOCAL, "rows", 4, "<lambda>"}, ".<lambda>.rows", ".<lambda>.rows"},
        {{LABEL_EACH, "key", 4, ""}, ".<key #4>", ".<key>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TEXT path = {0};
        AUTO_TEXT pattern = {0};
        label_append_path(&path, &cases[i].label);
        label_append_pattern(&pattern, &cases[i].label);
        assert_string_equal(text_string(&path), cases[i].path);
        assert_string_equal(text_string(&pattern), cases[i].pattern);
    }
}

TEST(a_label_matches_itself_as_a_path_and_as_a_pattern)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        AUTO_TEXT name = {0};
        AUTO_TEXT function = {0};
        append_noise(&name, &seed, 6);
        append_noise(&function, &seed, 4);
        struct label label = {random_below(&seed, LABEL_FORM_COUNT), text_string(&name),
                              random_below(&seed, 100), text_string(&function)};
        AUTO_TEXT path = {0};
        (round % 2 ? label_append_path : label_append_pattern)(&path, &label);
        text_append(&path, ".rest");
        const char *rest = label_match(&label, text_string(&path));
        if (rest == NULL || !string_equal(rest, ".rest"))
            fail_msg("%s leaves %s", text_string(&path), rest);
    }
}

TEST(a_label_matches_only_whole_hops)
{
    const struct label name = {LABEL_ATTRIBUTE, "name", 0, ""};
    assert_null(label_match(&name, ".names"));
    assert_null(label_match(&name, ".nam"));
    assert_null(label_match(&name, ".*"));
    assert_null(label_match(&(struct label){LABEL_INDEX, "", 1, ""}, "[12]"));
    assert_string_equal(label_match(&(struct label){LABEL_KEY, "a", 0, ""}, "[*][0]"), "[0]");
}

TEST(any_text_is_guessed_as_a_route_that_prints_it_again)
{
    uint64_t seed = 2;
    AUTO_ROUTES routes = {0};
    for (int round = 0; round < 5000; round++) {
        AUTO_TEXT text = {0};
        append_noise(&text, &seed, 12);
        uint32_t route = routes_guess(&routes, text_string(&text));
        assert_string_equal(routes_text(&routes, route), text_string(&text));
        assert_int_equal(routes_get(&routes, route)->length, text_length(&text));
    }
}

TEST(a_guess_finds_the_hops_of_usual_paths)
{
    static const struct hop backwards[] = {
        {HOP_ITEM, "*"},
        {HOP_KEY, "a.b[0]"},
        {HOP_ATTRIBUTE, "rows"},
        {HOP_INTERNAL, "main.<locals>.work"},
        {HOP_THREAD, "pool.1 (a->b)"},
    };
    AUTO_ROUTES routes = {0};
    uint32_t route =
        routes_guess(&routes, "<thread pool.1 (a->b)>.<main.<locals>.work>.rows['a.b[0]'][*]");
    for (size_t i = 0; i < COUNT_OF(backwards); i++, route = routes_get(&routes, route)->parent)
        assert_true(hop_equal(routes_get(&routes, route)->hop, backwards[i]));
    assert_int_equal(route, NONE);
}

TEST(routes_that_print_alike_are_one_however_they_were_cut)
{
    AUTO_ROUTES routes = {0};
    uint32_t module = routes_extend_by_module(&routes, NONE, "app.models");
    uint32_t odd = routes_extend(&routes, module, (struct hop){HOP_ATTRIBUTE, "a.b"});
    assert_int_equal(routes_guess(&routes, "app.models.a.b"), odd);
    assert_int_equal(routes_shared_length(&routes, odd, module), strlen("app.models"));
    assert_int_equal(routes_shared_length(&routes, odd, routes_guess(&routes, "app.mod")), 0);
}

TEST(a_family_has_stars_for_names_and_numbers_and_matches_its_members)
{
    static const char *const cases[][2] = {
        {"plugin_12.TABLE[0]", "plugin_*.TABLE[0]"},
        {"app.worker3.jobs['job-3fa4c1d2']", "app.worker*.jobs['job-*']"},
        {"<thread pool 1>.<work>.data", "<thread *>.<work>.data"},
        {"<thread main>", "<thread *>"},
        {"<interpreter 2>.app.ROWS", "<interpreter 2>.app.ROWS"},
    };
    AUTO_ROUTES routes = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t member = routes_guess(&routes, cases[i][0]);
        AUTO_FREE uint32_t *families = routes_families(&routes);
        assert_string_equal(routes_text(&routes, families[member]), cases[i][1]);
        assert_string_equal(routes_match(&routes, member, cases[i][1]), "");
    }
    assert_null(routes_match(&routes, routes_guess(&routes, "plugin_base"), "plugin_*"));
}

TEST(runs_and_addresses_are_read_as_they_are_written)
{
    AUTO_TEXT path = {0};
    text_append(&path, "<C code>");
    notation_append_address(&path, 0x10, false);
    notation_append_address(&path, 0x7f00, true);
    notation_append_run(&path, ".next[\"a\"]", 2);
    uint64_t address;
    AUTO_TEXT plain = {0};
    notation_expand(notation_find_address(text_string(&path), &address), &plain);
    assert_int_equal(address, 0x7f00);
    assert_string_equal(text_string(&plain), ".next['a'].next['a']");

    text_truncate(&plain, 0);
    notation_expand("a(.b){99999999999}", &plain);
    assert_string_equal(text_string(&plain), "a(.b){99999999999}");
}

TEST(only_the_first_hop_gives_a_number)
{
    assert_int_equal(hop_number("[3].a"), 3);
    assert_int_equal(hop_number("[#35]"), 35);
    assert_int_equal(hop_number(".<key #7>"), 7);
    assert_int_equal(hop_number(".next[3]"), -1);
    assert_int_equal(hop_number("['3']"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_read_as_python),
        cmocka_unit_test(a_label_matches_itself_as_a_path_and_as_a_pattern),
        cmocka_unit_test(a_label_matches_only_whole_hops),
        cmocka_unit_test(any_text_is_guessed_as_a_route_that_prints_it_again),
        cmocka_unit_test(a_guess_finds_the_hops_of_usual_paths),
        cmocka_unit_test(routes_that_print_alike_are_one_however_they_were_cut),
        cmocka_unit_test(a_family_has_stars_for_names_and_numbers_and_matches_its_members),
        cmocka_unit_test(runs_and_addresses_are_read_as_they_are_written),
        cmocka_unit_test(only_the_first_hop_gives_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
