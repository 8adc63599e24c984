/* How the holders of several snapshots are matched, and how the tree is reshaped. */
#include "analyzer/analysis/holders/moves.h"
#include "tests/unit/analyzer/made_tree.h"

/* The change of all holders that read like this. */
static int64_t growth_of(const struct holder_tree *tree, const char *path)
{
    int64_t growth = 0;
    bool found = false;
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        bool matches = string_equal(holder_path(tree, &tree->holders.items[i]), path);
        growth += matches ? holder_change(tree, i).size : 0;
        found |= matches;
    }
    assert_true(found);
    return growth;
}

TEST(holders_are_matched_by_pattern_and_type_in_any_order)
{
    AUTO_HOLDER_LIST before = {0};
    uint32_t app = add_module(&before, "app");
    add_list(&before, app, "app.GONE", HOLDER_VARIABLE, 5);
    add_list(&before, app, "app.ROWS", HOLDER_VARIABLE, 10);
    AUTO_HOLDER_LIST now = {0};
    add_list(&now, add_module(&now, "app"), "app.ROWS", HOLDER_VARIABLE, 30);

    AUTO_HOLDER_TREE tree = tree_of(&before, &now);
    assert_int_equal(tree.holders.count, 5);
    assert_int_equal(growth_of(&tree, "app.ROWS[*]"), 20000);
    assert_true(growth_of(&tree, "app.GONE[*]") == -5000);
}

TEST(objects_that_got_a_second_owner_have_not_grown)
{
    AUTO_HOLDER_LIST before = {0};
    add_list(&before, add_module(&before, "app"), "app.ROWS", HOLDER_VARIABLE, 10);
    AUTO_HOLDER_LIST now = {0};
    uint32_t app = add_module(&now, "app");
    uint32_t rows = add_list(&now, app, "app.ROWS", HOLDER_VARIABLE, 4) - 1;
    uint32_t some = add(&now, app, "app.SOME", .type = "list", .flags = HOLDER_VARIABLE);
    add(&now, app, "app.ROWS[*]", .type = "bytes", .count = 6, .size = 6000);
    share(&now, rows, some);

    AUTO_HOLDER_TREE tree = tree_of(&before, &now);
    for (uint32_t i = 0; i < tree.holders.count; i++)
        if (string_equal(tree.holders.items[i].type, "bytes"))
            assert_int_equal(holder_change(&tree, i).size, 0);
}

TEST(what_is_under_a_moved_container_moves_with_it)
{
    AUTO_ROUTES routes = {0};
    AUTO_MAP moves = {0};
    uint32_t to = routes_guess(&routes, "<thread a>.<f>.rows");
    *map_entry(&moves, routes_guess(&routes, "app.ROWS")) = to;
    uint32_t moved = moves_translate(&moves, &routes, routes_guess(&routes, "app.ROWS[*].name"));
    assert_string_equal(routes_text(&routes, moved), "<thread a>.<f>.rows[*].name");
    uint32_t other = routes_guess(&routes, "app.ROWS2[*]");
    assert_int_equal(moves_translate(&moves, &routes, other), other);
}

TEST(what_nothing_dominates_goes_under_the_holder_that_its_path_comes_through)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t app = add_module(&now, "app");
    add(&now, app, "app.NAME", .type = "list", .flags = HOLDER_VARIABLE);
    uint32_t names = add(&now, app, "app.NAMES", .type = "list", .flags = HOLDER_VARIABLE);
    uint32_t stray = add(&now, NONE, "app.NAMES[*].text", .type = "str", .count = 9);

    AUTO_HOLDER_TREE tree = tree_of(NULL, &now);
    assert_int_equal(tree.holders.items[stray].parent, names);
    assert_string_equal(holder_hops(&tree, stray), "[*].text");
    assert_string_equal(holder_last_hop(&tree, &tree.holders.items[stray]), ".text");
}

/* How many of so many numbered modules get their family's name, if the first has so many items. */
static int count_renamed(int modules, int64_t first_items)
{
    AUTO_HOLDER_LIST now = {0};
    for (int i = 0; i < modules; i++) {
        AUTO_TEXT path = {0};
        text_printf(&path, "plugin_%d", i);
        uint32_t module = add_module(&now, text_string(&path));
        text_append(&path, ".TABLE");
        add_list(&now, module, text_string(&path), HOLDER_VARIABLE, i == 0 ? first_items : 10);
    }
    AUTO_HOLDER_TREE tree = tree_of(NULL, &now);
    int renamed = 0;
    vec_each (holder, &tree.holders)
        renamed += string_equal(holder_path(&tree, holder), "plugin_*.TABLE");
    return renamed;
}

TEST(eight_make_a_family_but_one_that_has_most_keeps_its_name)
{
    assert_int_equal(count_renamed(7, 10), 0);
    assert_int_equal(count_renamed(8, 10), 8);
    assert_int_equal(count_renamed(8, 1000), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holders_are_matched_by_pattern_and_type_in_any_order),
        cmocka_unit_test(objects_that_got_a_second_owner_have_not_grown),
        cmocka_unit_test(what_is_under_a_moved_container_moves_with_it),
        cmocka_unit_test(what_nothing_dominates_goes_under_the_holder_that_its_path_comes_through),
        cmocka_unit_test(eight_make_a_family_but_one_that_has_most_keeps_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
