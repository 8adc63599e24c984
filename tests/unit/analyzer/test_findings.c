/* How a holder tree is divided into findings. */
#include "analyzer/analysis/holders/findings.h"
#include "tests/unit/analyzer/made_tree.h"

#define FIND(findings, before, now)                                                                \
    AUTO_HOLDER_TREE tree = tree_of(before, now);                                                  \
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change, (struct threshold){1, true})

static const char *name_of(const struct findings *findings, size_t rank)
{
    return holder_path(findings->tree,
                       &findings->tree->holders.items[findings->list.items[rank].head]);
}

TEST(variables_are_ranked_by_what_is_under_them)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t app = add_module(&now, "app");
    add_list(&now, app, "app.SMALL", HOLDER_VARIABLE, 10);
    uint32_t items = add_list(&now, app, "app.BIG", HOLDER_VARIABLE, 100);
    FIND(findings, NULL, &now);

    const struct finding *first = findings.list.items;
    assert_string_equal(name_of(&findings, 0), "app.BIG");
    assert_string_equal(name_of(&findings, 1), "app.SMALL");
    assert_int_equal(first->weight, 100800);
    assert_int_equal(first->entries, 100);
    assert_int_equal(first->part_count, 1);
    assert_int_equal(first->parts[0].holder, items);
    assert_int_equal(findings.overhead.size, 100);
}

TEST(what_may_be_under_any_of_several_types_gives_its_head_none)
{
    const char *second_types[] = {"app.Null", "app.Buffer"};
    for (size_t i = 0; i < COUNT_OF(second_types); i++) {
        AUTO_HOLDER_LIST now = {0};
        add(&now, NONE, "app.HANDLERS[*]", .type = "app.Null", .size = 300);
        add(&now, NONE, "app.HANDLERS[*]", .type = second_types[i], .size = 200);
        add(&now, NONE, "app.HANDLERS[*].records[*]", .type = "bytes", .count = 50, .size = 50000);
        FIND(findings, NULL, &now);
        assert_string_equal(name_of(&findings, 0), "app.HANDLERS[*]");
        assert_int_equal(findings.list.items[0].is_mixed, i == 1);
    }
}

TEST(growth_and_not_size_ranks_two_snapshots)
{
    AUTO_HOLDER_LIST before = {0};
    AUTO_HOLDER_LIST now = {0};
    for (int i = 0; i < 2; i++) {
        struct holder_list *made = i == 0 ? &before : &now;
        uint32_t app = add_module(made, "app");
        add_list(made, app, "app.TABLE", HOLDER_VARIABLE, 1000);
        add_list(made, app, "app.LEAK", HOLDER_VARIABLE, 10 + 20 * i);
        add_list(made, app, "app.QUEUE", HOLDER_VARIABLE, 50 - 40 * i);
    }
    FIND(findings, &before, &now);
    assert_string_equal(name_of(&findings, 0), "app.LEAK");
    assert_int_equal(findings.list.items[0].change.entries, 20);
    assert_string_equal(name_of(&findings, findings.list.count - 1), "app.QUEUE");
    assert_int_equal(findings.gains, 20160);
}

TEST(a_collection_that_has_most_of_a_variable_is_named_in_its_place)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t pool = add(&now, add_module(&now, "app"), "app.POOL", .type = "app.Pool",
                        .flags = HOLDER_VARIABLE, .size = 50);
    add_list(&now, pool, "app.POOL.queue", 0, 100);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.POOL.queue");
}

TEST(a_record_is_not_a_collection)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t model = add(&now, add_module(&now, "app"), "app.MODEL", .type = "app.Model",
                         .flags = HOLDER_VARIABLE, .size = 50);
    uint32_t weights = add(&now, model, "app.MODEL.weights", .type = "bytes", .size = 100000);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.MODEL");
    assert_int_equal(findings.list.items[0].parts[0].holder, weights);
}

TEST(what_the_same_containers_share_is_one_finding)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t app = add_module(&now, "app");
    uint32_t by_id = add(&now, app, "app.BY_ID", .type = "dict", .flags = HOLDER_VARIABLE);
    uint32_t by_name = add(&now, app, "app.BY_NAME", .type = "dict", .flags = HOLDER_VARIABLE);
    add(&now, app, "app.BY_ID[*]", .type = "app.User", .count = 10, .size = 3000);
    share(&now, by_id, by_name);
    add(&now, app, "app.BY_NAME[*]", .type = "app.Admin", .count = 10, .size = 2000);
    share(&now, by_id, by_name);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.BY_ID[*]");
    assert_int_equal(findings.list.items[0].weight, 5000);
}

TEST(all_garbage_is_one_finding)
{
    AUTO_HOLDER_LIST now = {0};
    add(&now, NONE, "<garbage>", .type = "app.Node", .flags = HOLDER_GARBAGE, .size = 3000);
    add(&now, NONE, "<garbage>", .type = "list", .flags = HOLDER_GARBAGE, .size = 2000);
    FIND(findings, NULL, &now);
    assert_int_equal(findings.list.count, 1);
    assert_int_equal(findings.list.items[0].weight, 5000);
}

static uint32_t add_table_of_modules(struct holder_list *made, int64_t entries)
{
    return add(made, add_module(made, "sys"), "sys.modules", .type = "dict",
               .flags = HOLDER_VARIABLE, .entries = entries);
}

/* Names without digits, so that they make no family. */
static void add_modules_with_data(struct holder_list *made, int count, int64_t bytes)
{
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%c%c", 'a' + i / 26, 'a' + i % 26);
        uint32_t module = add_module(made, name);
        snprintf(name + 2, sizeof name - 2, ".DATA");
        add(made, module, name, .type = "bytes", .flags = HOLDER_VARIABLE, .size = bytes);
    }
}

TEST(many_small_holders_go_to_the_nearest_head_that_has_a_tenth)
{
    AUTO_HOLDER_LIST now = {0};
    add_table_of_modules(&now, 301);
    add_modules_with_data(&now, 300, 100000);
    add_list(&now, add_module(&now, "app"), "app.BIG", HOLDER_VARIABLE, 5000);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "sys.modules");
    assert_in_range(findings.list.items[0].weight, 30000000, 30100000);
    assert_true(findings.list.items[0].parts[0].is_rest);
    assert_int_equal(findings.list.items[0].parts[0].count, 300);
    assert_string_equal(name_of(&findings, 1), "app.BIG");
}

TEST(small_holders_that_have_less_stay_apart)
{
    AUTO_HOLDER_LIST now = {0};
    add_table_of_modules(&now, 101);
    add_modules_with_data(&now, 100, 100000);
    add_list(&now, add_module(&now, "app"), "app.BIG", HOLDER_VARIABLE, 200000);
    FIND(findings, NULL, &now);
    assert_int_equal(findings.list.items[1].weight, 100000);
}

TEST(definitions_are_a_finding_once_they_grow)
{
    AUTO_HOLDER_LIST before = {0};
    AUTO_HOLDER_LIST now = {0};
    for (int i = 0; i < 2; i++) {
        struct holder_list *made = i == 0 ? &before : &now;
        add(made, NONE, "<interpreter>.<interned>", .type = "dict", .flags = HOLDER_OVERHEAD,
            .size = 1000 + 9000 * i);
        add(made, NONE, "<immortal>", .type = "str", .flags = HOLDER_OVERHEAD,
            .size = 5000 + 80000 * i);
    }
    FIND(findings, &before, &now);
    assert_string_equal(name_of(&findings, 0), "<interpreter>.<interned>");
    assert_int_equal(findings.list.items[0].weight, 89000);
    assert_int_equal(findings.overhead.size, 0);
}

TEST(data_without_a_variable_is_its_definitions)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t class = add(&now, add_module(&now, "app"), "app.Settings", .type = "type",
                         .flags = HOLDER_VARIABLE | HOLDER_OVERHEAD, .size = 900);
    add(&now, class, "app.Settings.*", .type = "bytes", .count = 50, .size = 50000);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.Settings");
    assert_int_equal(findings.list.items[0].weight, 50900);
}

TEST(a_variable_is_the_cause_where_no_collection_has_a_majority)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t mock =
        add(&now, add_module(&now, "app"), "app.MOCK", .type = "Mock", .flags = HOLDER_VARIABLE);
    add_list(&now, mock, "app.MOCK.calls", 0, 100);
    add_list(&now, mock, "app.MOCK.arguments", 0, 100);
    add(&now, mock, "app.MOCK.calls[*].key", .type = "str", .count = 100, .size = 90000);
    share(&now, mock + 1, mock + 3);
    FIND(findings, NULL, &now);
    assert_int_equal(findings.list.count, 1);
    assert_string_equal(name_of(&findings, 0), "app.MOCK");
}

static void add_named_entry(struct holder_list *made, const char *name, int64_t bytes)
{
    uint32_t app = add_module(made, "app");
    uint32_t list = add(made, app, "app.RESULTS", .type = "list", .flags = HOLDER_VARIABLE,
                        .size = 64, .entries = 2);
    add(made, app, name, .type = "bytes", .flags = HOLDER_VARIABLE, .size = bytes);
    share(made, app, list);
}

TEST(a_big_entry_with_a_name_of_its_own_is_its_collections)
{
    AUTO_HOLDER_LIST now = {0};
    add_named_entry(&now, "app.last", 1000000);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.RESULTS");
    assert_int_equal(findings.list.items[0].weight, 1000064);
}

TEST(a_small_one_goes_by_its_name)
{
    AUTO_HOLDER_LIST now = {0};
    add_named_entry(&now, "app.handler", 10000);
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.handler");
}

static uint32_t add_registry(struct holder_list *made, int64_t entries, uint32_t referent)
{
    uint32_t references =
        add_list(made, add_module(made, "lib"), "lib.ALL", HOLDER_VARIABLE, entries);
    made->rows.items[references].referent = referent;
    return references;
}

TEST(a_registry_of_weak_references_goes_with_their_objects)
{
    AUTO_HOLDER_LIST now = {0};
    add_registry(&now, 100,
                 add_list(&now, add_module(&now, "app"), "app.OPEN", HOLDER_VARIABLE, 100));
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "app.OPEN");
    assert_int_equal(findings.list.items[0].weight, 2 * 100800);
}

TEST(but_not_if_it_has_many_for_each_or_keeps_them_alive)
{
    AUTO_HOLDER_LIST now = {0};
    add_registry(&now, 30,
                 add_list(&now, add_module(&now, "app"), "app.OPEN", HOLDER_VARIABLE, 10));
    uint32_t keys = add_list(&now, 0, "app.BY_KEY", HOLDER_VARIABLE, 20);
    uint32_t values =
        add(&now, keys - 1, "app.BY_KEY[*]", .type = "Value", .count = 20, .size = 40);
    now.rows.items[keys].referent = values;
    FIND(findings, NULL, &now);
    assert_string_equal(name_of(&findings, 0), "lib.ALL");
    assert_int_equal(findings.list.items[0].weight, 30240);
    assert_string_equal(name_of(&findings, 1), "app.BY_KEY");
    assert_int_equal(findings.list.items[1].weight, 20200);
}

TEST(the_head_is_a_part_only_by_its_own_bytes)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t table = add(&now, add_module(&now, "app"), "app.TABLE", .type = "dict",
                         .flags = HOLDER_VARIABLE, .size = 3000);
    for (int key = 'a'; key < 'u'; key++) {
        char path[32];
        snprintf(path, sizeof path, "app.TABLE.%c", key);
        add(&now, table, path, .type = "bytes", .size = 1000);
    }
    FIND(findings, NULL, &now);
    const struct part *parts = findings.list.items[0].parts;
    assert_int_equal(findings.list.items[0].part_count, 2);
    assert_true(parts[0].holder == table && parts[0].weight == 3000);
    assert_true(parts[1].is_rest && parts[1].weight == 20000 && parts[1].count == 20);
}

TEST(every_byte_of_any_tree_is_in_one_finding_or_in_the_overhead)
{
    static const unsigned flags[] = {
        0, 0, HOLDER_VARIABLE, HOLDER_OVERHEAD, HOLDER_GARBAGE, HOLDER_OTHER};
    static const char *const hops[] = {".a", ".b", "[*]", ".c1", ".c2"};
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        AUTO_HOLDER_LIST now = {0};
        add_module(&now, "app");
        int64_t total = now.rows.items[0].size;
        for (uint32_t count = 1; count < 40; count++) {
            uint32_t parent = random_below(&seed, count);
            AUTO_TEXT path = {0};
            routes_append(&path, &made_routes, now.rows.items[parent].route);
            text_append(&path, hops[random_below(&seed, COUNT_OF(hops))]);
            int64_t size = random_below(&seed, 10000);
            unsigned flag = flags[random_below(&seed, COUNT_OF(flags))];
            add(&now, parent, text_string(&path), .type = "list", .flags = flag, .size = size,
                .entries = size / 500);
            total += size;
        }
        FIND(findings, NULL, &now);
        int64_t found = findings.overhead.size;
        vec_each (finding, &findings.list) {
            int64_t in_parts = 0;
            for (size_t i = 0; i < finding->part_count; i++)
                in_parts += finding->parts[i].weight;
            assert_true(in_parts <= finding->weight);
            found += finding->weight;
        }
        assert_int_equal(found, total);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_are_ranked_by_what_is_under_them),
        cmocka_unit_test(what_may_be_under_any_of_several_types_gives_its_head_none),
        cmocka_unit_test(growth_and_not_size_ranks_two_snapshots),
        cmocka_unit_test(a_collection_that_has_most_of_a_variable_is_named_in_its_place),
        cmocka_unit_test(a_record_is_not_a_collection),
        cmocka_unit_test(what_the_same_containers_share_is_one_finding),
        cmocka_unit_test(all_garbage_is_one_finding),
        cmocka_unit_test(many_small_holders_go_to_the_nearest_head_that_has_a_tenth),
        cmocka_unit_test(small_holders_that_have_less_stay_apart),
        cmocka_unit_test(definitions_are_a_finding_once_they_grow),
        cmocka_unit_test(data_without_a_variable_is_its_definitions),
        cmocka_unit_test(a_variable_is_the_cause_where_no_collection_has_a_majority),
        cmocka_unit_test(a_big_entry_with_a_name_of_its_own_is_its_collections),
        cmocka_unit_test(a_small_one_goes_by_its_name),
        cmocka_unit_test(a_registry_of_weak_references_goes_with_their_objects),
        cmocka_unit_test(but_not_if_it_has_many_for_each_or_keeps_them_alive),
        cmocka_unit_test(the_head_is_a_part_only_by_its_own_bytes),
        cmocka_unit_test(every_byte_of_any_tree_is_in_one_finding_or_in_the_overhead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
