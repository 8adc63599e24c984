/* How a holder tree is divided into findings. */
#include "analyzer/analysis/holders/findings.h"
#include "tests/unit/analyzer/made_tree.h"

#define FIND(findings, before, now)                                                                \
    AUTO_HOLDER_TREE tree = tree_of(before, now);                                                  \
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change, (struct threshold){1, false})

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
        cmocka_unit_test(growth_and_not_size_ranks_two_snapshots),
        cmocka_unit_test(a_collection_that_has_most_of_a_variable_is_named_in_its_place),
        cmocka_unit_test(a_record_is_not_a_collection),
        cmocka_unit_test(what_the_same_containers_share_is_one_finding),
        cmocka_unit_test(all_garbage_is_one_finding),
        cmocka_unit_test(every_byte_of_any_tree_is_in_one_finding_or_in_the_overhead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
