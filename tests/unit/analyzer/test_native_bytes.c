/* Native bytes: what is freed of shared buffers, what counts as growth, and who is said to own it.
 */
#include "analyzer/analysis/holders/findings.h"
#include "analyzer/analysis/holders/in_step.h"
#include "analyzer/analysis/objects/native.h"
#include "analyzer/analysis/process/residence.h"
#include "tests/unit/analyzer/made_tree.h"

#define MEGA ((int64_t)MIB)

enum {
    LIST,
    TENSOR,
    ARRAY
};

/* Object 0 is a list of the tensors 1 and 2, which share 100 bytes, beside its own 7. That buffer
 * and the array 3 both use another of 50. */
static struct native_charges charges_for(const bool freed[4])
{
    AUTO_SHARE_LIST shares = {0};
    vec_push(&shares.rows, (struct share_row){100, 0, TENSOR});
    vec_push(&shares.rows, (struct share_row){50, NONE, ARRAY});
    vec_push(&shares.uses, (struct share_use){0, 1, NONE, TENSOR});
    vec_push(&shares.uses, (struct share_use){0, 2, NONE, TENSOR});
    vec_push(&shares.uses, (struct share_use){1, NONE, 0, 0});
    vec_push(&shares.uses, (struct share_use){1, 3, NONE, ARRAY});
    struct native_charges charges = {0};
    if (freed[0])
        vec_push(&charges.list, (struct native_charge){0, LIST, 107});
    native_add_shares(&charges, &shares, freed);
    return charges;
}

TEST(a_shared_buffer_is_freed_once_with_its_last_user_under_its_type)
{
    static const struct {
        bool freed[4];
        int64_t by_type[3];
        int64_t kept;
    } cases[] = {
        {{0, 0, 0, 0}, {0, 0, 0}, 0},    {{0, 1, 0, 0}, {0, 0, 0}, 150},
        {{0, 1, 1, 0}, {0, 100, 0}, 50}, {{1, 1, 1, 0}, {7, 100, 0}, 50},
        {{0, 1, 0, 1}, {0, 0, 0}, 150},  {{0, 0, 0, 1}, {0, 0, 0}, 50},
        {{1, 1, 1, 1}, {7, 100, 50}, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_NATIVE_CHARGES charges = charges_for(cases[i].freed);
        int64_t by_type[3] = {0};
        vec_each (charge, &charges.list) {
            by_type[charge->type] += charge->bytes;
            assert_true(charge->type != ARRAY || charge->object == 3);
        }
        assert_memory_equal(by_type, cases[i].by_type, sizeof by_type);
        assert_int_equal(charges.kept, cases[i].kept);
    }
}

/* Gives the holder that was added last native bytes of its own. */
static void own(struct holder_list *made, int64_t bytes)
{
    for (uint32_t at = (uint32_t)made->rows.count - 1; at != NONE; at = made->rows.items[at].parent)
        made->rows.items[at].native += bytes;
}

static uint32_t add_objectless(struct holder_list *made, uint32_t parent, const char *path,
                               unsigned flags, int64_t bytes)
{
    uint32_t holder = add(made, parent, path, .type = flags != 0 ? "" : "bytes", .flags = flags);
    made->rows.items[holder].count = 0;
    own(made, bytes);
    return holder;
}

/* The lists A and B, with so many native bytes of their own, and so many shared under `pattern`. */
static struct holder_list two_lists(int64_t a, int64_t b, const char *pattern, int64_t shared)
{
    struct holder_list made = {0};
    uint32_t app = add_module(&made, "app");
    uint32_t first = add_list(&made, app, "app.A", HOLDER_VARIABLE, 10) - 1;
    own(&made, a);
    uint32_t second = add_list(&made, app, "app.B", HOLDER_VARIABLE, 10) - 1;
    own(&made, b);
    if (shared > 0) {
        add_objectless(&made, app, pattern, 0, shared);
        share(&made, first, second);
    }
    return made;
}

/* The sum of what all holders gained or lost. */
static int64_t unrest(const struct holder_list *before, const struct holder_list *now)
{
    AUTO_HOLDER_TREE tree = tree_of(before, now);
    int64_t sum = 0;
    for (uint32_t i = 0; i < tree.holders.count; i++)
        sum += llabs(holder_change(&tree, i).native);
    return sum;
}

TEST(a_buffer_that_got_or_lost_a_user_is_no_change_whichever_user_names_it)
{
    AUTO_HOLDER_LIST alone = two_lists(900, 40, NULL, 0);
    for (int i = 0; i < 2; i++) {
        const char *pattern = i == 0 ? "app.A[*]" : "app.B[*]";
        AUTO_HOLDER_LIST shared = two_lists(300, 40, pattern, 600);
        AUTO_HOLDER_LIST more = two_lists(300, 40, pattern, 650);
        assert_int_equal(unrest(&alone, &shared), 0);
        assert_int_equal(unrest(&shared, &alone), 0);
        assert_int_equal(unrest(&alone, &more), 50);
        assert_int_equal(unrest(&more, &alone), 50);
    }
}

TEST(holders_that_share_nothing_do_not_cancel_out)
{
    AUTO_HOLDER_LIST before = two_lists(900, 0, NULL, 0);
    AUTO_HOLDER_LIST now = two_lists(0, 900, NULL, 0);
    assert_int_equal(unrest(&before, &now), 1800);
}

static struct holder_list unheld(int64_t ssl, int64_t xml, int64_t unknown)
{
    struct holder_list made = {0};
    add_objectless(&made, NONE, "<libssl>", HOLDER_LIBRARY, ssl);
    add_objectless(&made, NONE, "<libxml>", HOLDER_LIBRARY | HOLDER_ESTIMATED, xml);
    add_objectless(&made, NONE, "<C memory>", HOLDER_UNKNOWN, unknown);
    return made;
}

TEST(unknown_memory_that_gets_a_library_is_no_change)
{
    AUTO_HOLDER_LIST before = unheld(100, 100, 500);
    AUTO_HOLDER_LIST named = unheld(400, 100, 200);
    AUTO_HOLDER_LIST swapped = unheld(200, 0, 500);
    assert_int_equal(unrest(&before, &named), 0);
    assert_int_equal(unrest(&named, &before), 0);
    assert_int_equal(unrest(&before, &swapped), 200);
}

TEST(snapshots_that_cannot_be_compared_show_no_native_growth)
{
    AUTO_HOLDER_LIST before = two_lists(900, 0, NULL, 0);
    AUTO_HOLDER_LIST now = unheld(100, 100, 500);
    struct tree_merger merger = merger_start(&made_routes, 2);
    merger_add(&merger, &now, &(struct moves){0});
    merger_add(&merger, &before, &(struct moves){0});
    *map_entry(&merger.incomparable, 0) = 0;
    AUTO_HOLDER_TREE tree = merger_finish(&merger);
    for (uint32_t i = 0; i < tree.holders.count; i++)
        assert_int_equal(holder_change(&tree, i).native, 0);
    assert_int_equal(holder_latest(&tree, 2)->native, 500);
}

TEST(a_modules_native_bytes_are_overhead_unless_they_are_many)
{
    AUTO_HOLDER_LIST now = unheld(0, 3 * MEGA, 0);
    add_module(&now, "small");
    own(&now, 1000);
    uint32_t big = add_module(&now, "big");
    own(&now, 5 * MEGA);
    AUTO_HOLDER_TREE tree = tree_of(NULL, &now);
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change, (struct threshold){1, false});
    assert_int_equal(findings.overhead.native, 1000);
    assert_int_equal(findings.list.items[0].head, big);
    assert_int_equal(findings.list.items[0].estimated, 0);
    assert_int_equal(findings.list.items[1].estimated, 3 * MEGA);
}

static uint32_t add_threads(struct holder_list *made, uint32_t top, int64_t line, int64_t count)
{
    uint32_t group = add_objectless(made, top, "<threads f>.<get>", HOLDER_THREADS, 1000 * count);
    made->rows.items[group].variable = (struct detail_row){"", "pool.py", line};
    made->rows.items[group].form = LABEL_INTERNAL;
    made->rows.items[group].entries = count;
    made->rows.items[top].entries += count;
    return group;
}

TEST(threads_are_one_finding_that_names_the_group_that_grew)
{
    AUTO_HOLDER_LIST before = {0};
    add_threads(&before, add_objectless(&before, NONE, "<threads f>", HOLDER_THREADS, 0), 10, 50);
    AUTO_HOLDER_LIST now = {0};
    uint32_t top = add_objectless(&now, NONE, "<threads f>", HOLDER_THREADS, 0);
    add_threads(&now, top, 10, 50);
    uint32_t grown = add_threads(&now, top, 20, 30);

    AUTO_HOLDER_TREE tree = tree_of(&before, &now);
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change, (struct threshold){1, false});
    const struct finding *finding = findings.list.items;
    assert_int_equal(findings.list.count, 1);
    assert_int_equal(finding->weight, 30000);
    assert_int_equal(finding->entries, 80);
    assert_int_equal(finding->change.entries, 30);
    assert_int_equal(finding->threads, grown);
    assert_int_equal(finding->part_count, 1);
    assert_int_equal(finding->parts[0].count, 30);
}

TEST(what_grew_in_step_has_c_objects_first_and_nothing_that_grew_at_another_time)
{
    struct tree_merger merger = merger_start(&made_routes, 3);
    for (int64_t step = 3; step > 0; step--) {
        AUTO_HOLDER_LIST made = unheld(0, 0, step * MEGA);
        uint32_t app = add_module(&made, "app");
        add_list(&made, app, "app.LOG", HOLDER_VARIABLE, 200 * step);
        add_list(&made, app, "app.STILL", HOLDER_VARIABLE, 5000);
        add_list(&made, app, "app.LATE", HOLDER_VARIABLE, step == 3 ? 9000 : 1);
        uint32_t rows = add_list(&made, app, "app.ROWS", HOLDER_VARIABLE, 10 * step);
        add(&made, rows, "app.ROWS[*].frame", .type = "PyFrame", .count = 10 * step,
            .entries = 900 * step);
        merger_add(&merger, &made, &(struct moves){0});
    }
    AUTO_HOLDER_TREE tree = merger_finish(&merger);
    const struct grower *chosen[MOST_IN_STEP];
    assert_int_equal(growers_in_step(&tree, 0, chosen), 0);
    assert_int_equal(growers_in_step(&tree, 2, chosen), 2);
    assert_string_equal(holder_path(&tree, &tree.holders.items[chosen[0]->holder]), "app.ROWS");
    assert_string_equal(tree.holders.items[chosen[0]->objects].type, "PyFrame");
    assert_int_equal(chosen[0]->count, 20);
    assert_string_equal(holder_path(&tree, &tree.holders.items[chosen[1]->holder]), "app.LOG");
    assert_int_equal(chosen[1]->entries, 400);
}

static enum owner owner_of(enum category category, struct residence residence)
{
    residence.bytes[category] = 100 * MEGA;
    struct outside outside;
    assert_true(residence_is_outside(&residence, true, &outside));
    return outside.owner;
}

#define OWNER_OF(category, ...)                                                                    \
    owner_of(category, (struct residence){.has_owners = true, __VA_ARGS__})

TEST(memory_outside_objects_is_said_to_be_of_the_owner_that_has_most)
{
    const enum category in_use = CATEGORY_MALLOC_OTHER;
    assert_int_equal(OWNER_OF(in_use, .held = 90 * MEGA), OWNER_OBJECTS);
    assert_int_equal(OWNER_OF(in_use, .held = 10 * MEGA), OWNER_NONE);
    assert_int_equal(
        OWNER_OF(in_use, .held = 30 * MEGA, .library = 40 * MEGA, .unknown = 30 * MEGA),
        OWNER_LIBRARIES);
    assert_int_equal(OWNER_OF(in_use, .held = 30 * MEGA, .unknown = 70 * MEGA), OWNER_NONE);
    assert_int_equal(OWNER_OF(CATEGORY_MALLOC_FREE, .held = 90 * MEGA), OWNER_NONE);
    assert_int_equal(OWNER_OF(CATEGORY_FILES, .held = 90 * MEGA), OWNER_NONE);
    assert_int_equal(OWNER_OF(CATEGORY_FILES, .held_files = 90 * MEGA), OWNER_OBJECTS);
    assert_int_equal(OWNER_OF(CATEGORY_STACKS, .held_stacks = 90 * MEGA), OWNER_THREADS);
    assert_int_equal(owner_of(in_use, (struct residence){0}), OWNER_UNTOLD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_buffer_is_freed_once_with_its_last_user_under_its_type),
        cmocka_unit_test(a_buffer_that_got_or_lost_a_user_is_no_change_whichever_user_names_it),
        cmocka_unit_test(holders_that_share_nothing_do_not_cancel_out),
        cmocka_unit_test(unknown_memory_that_gets_a_library_is_no_change),
        cmocka_unit_test(snapshots_that_cannot_be_compared_show_no_native_growth),
        cmocka_unit_test(a_modules_native_bytes_are_overhead_unless_they_are_many),
        cmocka_unit_test(threads_are_one_finding_that_names_the_group_that_grew),
        cmocka_unit_test(
            what_grew_in_step_has_c_objects_first_and_nothing_that_grew_at_another_time),
        cmocka_unit_test(memory_outside_objects_is_said_to_be_of_the_owner_that_has_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
