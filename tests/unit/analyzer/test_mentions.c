/* Which holders' lines a finding points to. */
#include "analyzer/analysis/holders/mentions.h"
#include "tests/unit/analyzer/made_tree.h"

struct line {
    uint32_t holder;
    enum use_kind use;
    const char *function;
    const char *method;
};

/* What the made-up snapshot has, up to one without a function. Each function has a file of its own.
 */
static const struct line *lines;

static vec_mention_rows read_lines(struct snapshot *snapshot, uint32_t holder)
{
    (void)snapshot;
    vec_mention_rows rows = {0};
    for (const struct line *line = lines; line->function != NULL; line++)
        if (line->holder == holder)
            vec_push(&rows, (struct mention_row){{line->function, line->function, line - lines + 1},
                                                 line->use,
                                                 line->method,
                                                 false});
    return rows;
}

/* The functions that the first finding points to. */
static void assert_chosen(const struct holder_list *before, const struct holder_list *now,
                          const struct line *given, const char *expected)
{
    lines = given;
    AUTO_HOLDER_TREE tree = tree_of(before, now);
    AUTO_FINDINGS findings = findings_compute(&tree, weigh_change, (struct threshold){1, false});
    struct mentions mentions = mentions_choose(&tree, findings.list.items, read_lines);
    AUTO_TEXT functions = {0};
    for (size_t i = 0; i < mentions.count; i++)
        text_printf(&functions, "%s ", mentions.list[i].row.place.name);
    assert_string_equal(text_string(&functions), expected);
}

static uint32_t add_bus(struct holder_list *made)
{
    return add(made, add_module(made, "app"), "app.BUS", .type = "app.Bus",
               .flags = HOLDER_VARIABLE, .size = 50);
}

TEST(of_a_variables_calls_only_those_that_lead_to_a_writer_count)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t bus = add_bus(&now);
    uint32_t items = add_list(&now, bus, "app.BUS.listeners", 0, 100);
    const struct line given[] = {
        {bus, USE_CALLS, "status", "count"},
        {bus, USE_CALLS, "serve", "subscribe"},
        {bus, USE_READS, "show", ""},
        {items - 1, USE_ADDS, "subscribe", "append"},
        {items - 1, USE_READS, "count", ""},
        {items - 1, USE_DEFINES, "__init__", ""},
        {items, USE_CALLS, "redraw", "refresh"},
        {0},
    };
    assert_chosen(NULL, &now, given, "subscribe serve count __init__ ");
}

TEST(without_a_writer_inside_the_variable_has_the_lines)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t bus = add_bus(&now);
    add_list(&now, bus, "app.BUS.listeners", 0, 100);
    const struct line given[] = {
        {bus, USE_CALLS, "serve", "subscribe"}, {bus, USE_READS, "show", ""}, {0}};
    assert_chosen(NULL, &now, given, "serve show ");
}

/* Returns the holder of the sessions' dict. That of their lists is two further on. */
static uint32_t add_sessions(struct holder_list *made, int64_t sessions, int64_t each)
{
    uint32_t dict = add(made, add_module(made, "app"), "app.SESSIONS", .type = "dict",
                        .flags = HOLDER_VARIABLE, .size = 100, .entries = sessions);
    uint32_t session = add(made, dict, "app.SESSIONS[*]", .type = "app.Session", .count = sessions,
                           .size = 10 * sessions);
    uint32_t list = add(made, session, "app.SESSIONS[*].history", .type = "list", .count = sessions,
                        .size = 10 * sessions, .entries = sessions * each);
    add(made, list, "app.SESSIONS[*].history[*]", .type = "bytes", .count = sessions * each,
        .size = 1000 * sessions * each);
    return dict;
}

static void assert_growth(int64_t sessions, int64_t each, int64_t sessions_now, int64_t each_now,
                          const char *expected)
{
    AUTO_HOLDER_LIST before = {0};
    AUTO_HOLDER_LIST now = {0};
    add_sessions(&before, sessions, each);
    uint32_t dict = add_sessions(&now, sessions_now, each_now);
    const struct line given[] = {
        {dict, USE_ADDS, "log_in", ""}, {dict + 2, USE_ADDS, "visit", "append"}, {0}};
    assert_chosen(&before, &now, given, expected);
}

TEST(the_outermost_collection_that_grew_is_the_subject)
{
    assert_growth(100, 20, 200, 20, "log_in visit ");
    assert_growth(100, 20, 100, 40, "visit log_in ");
}

TEST(the_short_lists_of_new_entries_are_no_place_to_look)
{
    assert_growth(100, 2, 200, 2, "log_in ");
}

TEST(a_variable_keeps_a_place_among_the_many_writers_inside_it)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t bus = add_bus(&now);
    uint32_t calls = add_list(&now, bus, "app.BUS.calls", 0, 100) - 1;
    add_list(&now, bus, "app.BUS.arguments", 0, 100);
    struct line given[SNAPSHOT_MAX_MENTIONS + 2] = {{bus, USE_READS, "serve", ""}};
    for (size_t i = 1; i <= SNAPSHOT_MAX_MENTIONS; i++)
        given[i] = (struct line){calls, USE_ADDS, "x", ""};
    assert_chosen(NULL, &now, given, "x x x x x x x x x serve ");
}

TEST(shared_entries_point_to_the_lines_of_each_container)
{
    AUTO_HOLDER_LIST now = {0};
    uint32_t app = add_module(&now, "app");
    uint32_t by_id = add(&now, app, "app.BY_ID", .type = "dict", .flags = HOLDER_VARIABLE,
                         .size = 100, .entries = 100);
    uint32_t by_name = add(&now, app, "app.BY_NAME", .type = "dict", .flags = HOLDER_VARIABLE,
                           .size = 100, .entries = 100);
    uint32_t records =
        add(&now, app, "app.BY_ID[*]", .type = "app.Record", .count = 100, .size = 100000);
    share(&now, by_id, by_name);
    const struct line given[] = {{records, USE_ADDS, "edit", "update"},
                                 {by_id, USE_ADDS, "store", ""},
                                 {by_name, USE_ADDS, "index", ""},
                                 {0}};
    assert_chosen(NULL, &now, given, "store index edit ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_a_variables_calls_only_those_that_lead_to_a_writer_count),
        cmocka_unit_test(without_a_writer_inside_the_variable_has_the_lines),
        cmocka_unit_test(the_outermost_collection_that_grew_is_the_subject),
        cmocka_unit_test(the_short_lists_of_new_entries_are_no_place_to_look),
        cmocka_unit_test(a_variable_keeps_a_place_among_the_many_writers_inside_it),
        cmocka_unit_test(shared_entries_point_to_the_lines_of_each_container),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    routes_free(&made_routes);
    return failures;
}
