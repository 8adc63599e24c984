/* The readers of cpython/, for every layout, both from an image and from a bare source. */
#include "dumper/cpython/code.h"
#include "dumper/cpython/dicts.h"
#include "dumper/cpython/scalars.h"
#include "dumper/cpython/type_object.h"
#include "tests/unit/mock_python.h"

/* Its body runs with a `world` of each layout, and a `python` over each kind of space. */
#define READING_TEST(name)                                                                         \
    static void name##_in(struct world *world, const struct python *python);                       \
    static void name##_in_both(struct world *world)                                                \
    {                                                                                              \
        in_both_spaces(world, name##_in);                                                          \
    }                                                                                              \
    TEST(name)                                                                                     \
    {                                                                                              \
        in_every_world(name##_in_both);                                                            \
    }                                                                                              \
    static void name##_in(struct world *world, const struct python *python)

static void in_both_spaces(struct world *world,
                           void (*check)(struct world *, const struct python *))
{
    struct space spaces[] = {space_over_image(&world->mock.image),
                             space_over_source(&world->mock.source)};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        struct python python = python_in(spaces[i], &world->runtime);
        check(world, &python);
        space_close(&spaces[i]);
    }
}

static void assert_str(const struct python *python, uint64_t object, const char *expected)
{
    struct str str;
    assert_true(str_read(python, object, &str));
    AUTO_TEXT text = {0};
    str_append(&str, 100, &text);
    assert_string_equal(text_string(&text), expected);
}

READING_TEST(strs_of_every_width_are_read_and_made_harmless)
{
    assert_str(python, world_str(world, ""), "");
    assert_str(python, world_str(world, "plain\033"), "plain\\x1b");
    assert_str(python, world_wide_str(world, U"café"), "café");
    assert_str(python, world_wide_str(world, U"λόγος"), "λόγος");
    assert_str(python, world_wide_str(world, U"a🐍"), "a🐍");
    assert_true(str_equals(python, world_str(world, "name"), "name"));
    assert_false(str_equals(python, world_str(world, "name"), "nam"));
}

READING_TEST(what_makes_no_sense_as_a_str_is_refused)
{
    struct str str;
    assert_false(str_read(python, 0, &str));
    assert_false(str_read(python, MOCK_NOWHERE, &str));
    assert_false(str_read(python, world_int(world, 1, false), &str));
    const uint64_t lengths[] = {MOCK_HEAP_BYTES, (uint64_t)1 << 62, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint64_t object = world_wide_str(world, U"🐍");
        world_set(world, object, world->layout->str_length, lengths[i]);
        assert_false(str_read(python, object, &str));
    }
    uint64_t three_bytes_wide = world_str(world, "abc");
    mock_put(&world->mock, three_bytes_wide + world->layout->str_state,
             3U << world->layout->str_kind_bit | 1U << world->layout->str_compact_bit, 4);
    assert_false(str_read(python, three_bytes_wide, &str));
}

READING_TEST(ints_are_read_as_far_as_they_fit_a_word)
{
    const uint64_t numbers[] = {0, 7, 1U << 30, UINT64_MAX};
    uint64_t magnitude;
    bool negative;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        assert_true(int_read(python, world_int(world, numbers[i], i % 2), &magnitude, &negative));
        assert_int_equal(magnitude, numbers[i]);
        assert_int_equal(negative, i % 2);
    }
    uint64_t huge = world_int(world, UINT64_MAX, false);
    mock_put(&world->mock, huge + world->layout->int_digits + 8, 16, 4); /* 2**64 and more */
    assert_false(int_read(python, huge, &magnitude, &negative));
    assert_false(int_read(python, world_str(world, ""), &magnitude, &negative));
}

READING_TEST(a_dict_gives_its_live_entries_and_a_damaged_one_none)
{
    uint64_t value = world_int(world, 1, false);
    uint64_t dict =
        world_dict(world, ITEMS(value, world_str(world, "b"), 0, 0, world_str(world, "b"), value));
    assert_int_equal(dict_get(python, dict, "b"), value);
    assert_int_equal(dict_get(python, dict, "c"), 0);
    assert_int_equal(dict_get(python, value, "b"), 0);
    struct dict_entry entry;
    int count = 0;
    for (struct dict_cursor at = dict_open(python, dict); dict_next(&at, &entry);)
        count++;
    assert_int_equal(count, 2);
    uint64_t keys = world_get(world, dict, world->layout->dict_keys);
    world_set(world, keys, world->layout->keys_count, MOCK_DICT_SLOTS);
    assert_int_equal(dict_get(python, dict, "b"), 0);
}

READING_TEST(a_tuple_that_runs_off_its_mapping_has_no_length)
{
    uint64_t tuple = world_tuple(world, ITEMS(world->str, world->dict));
    assert_int_equal(tuple_length(python, tuple), 2);
    assert_int_equal(tuple_item(python, tuple, 1), world->dict);
    assert_int_equal(tuple_length(python, world_list(world, ITEMS(tuple), 1)), 0);
    world_set(world, tuple, world->layout->object_length, MOCK_HEAP_BYTES / WORD);
    assert_int_equal(tuple_length(python, tuple), 0);
}

static void assert_type_name(const struct python *python, uint64_t type, const char *name,
                             const char *module)
{
    AUTO_TEXT found_name = {0};
    AUTO_TEXT found_module = {0};
    assert_true(type_object_is_live(python, type));
    type_object_name(python, type, 100, &found_name, &found_module);
    assert_string_equal(text_string(&found_name), name);
    assert_string_equal(text_string(&found_module), module);
}

READING_TEST(types_have_the_names_that_python_prints)
{
    uint64_t class = world_class(world, "Order", NULL, 0);
    assert_type_name(python, class, "app.Order", "app");
    assert_type_name(python, world->dict, "dict", "builtins");
    assert_type_name(python, world_c_type(world, "a.b.C", 64, 0, 0), "a.b.C", "a.b");
    assert_true(type_object_is_python(python, class));
    assert_false(type_object_is_python(python, world->dict));
    assert_false(type_object_is_live(python, world_str(world, "Order")));
    mock_put(&world->mock,
             class + (world->layout->free_threaded ? world->layout->object_local_count : 0), 0, 4);
    assert_false(type_object_is_live(python, class));
}

READING_TEST(a_thread_leads_to_its_frames_their_code_and_their_variables)
{
    uint64_t order = world_int(world, 1, false);
    uint64_t outer = world_frame(world, world_code(world, "main", (struct items){0}), ITEMS(0), 0);
    uint64_t code = world_code(world, "handle", ITEMS(world_str(world, "order")));
    uint64_t frame = thread_frame(
        python, world_thread(world, 77, world_frame(world, code, ITEMS(order), outer)));
    assert_int_equal(frame_code(python, frame), code);
    assert_str(python, code_name(python, code), "handle");
    assert_str(python, code_file(python, code), "app.py");
    struct variables variables = code_variables(python, code);
    assert_int_equal(variables.count, 1);
    assert_str(python, variables_name(python, &variables, 0), "order");
    assert_int_equal(variables_name(python, &variables, 1), 0);
    assert_str(python, code_name(python, frame_code(python, frame_caller(python, frame))), "main");
    assert_int_equal(frame_caller(python, outer), 0);
}

READING_TEST(a_class_that_is_called_code_is_not_taken_for_it)
{
    uint64_t impostor = world_object(world, world_class(world, "code", NULL, 0), 512);
    assert_int_equal(frame_code(python, world_frame(world, impostor, ITEMS(0), 0)), 0);
    assert_int_equal(frame_code(python, MOCK_NOWHERE), 0);
}

/* What CPython 3.8, 3.10 and 3.12 compile for a function at line 10 that has `b = a`, 200 empty
 * lines, and `return g(` with `b)` on the next line; and what dis.findlinestarts makes of that. */
static const struct {
    const char *table;
    size_t length;
    uint32_t offsets[4];
} line_tables[] = {
    {"\x00\x01\x04\x7f\x00\x4a\x02\x01\x02\xff", 10, {0, 4, 6, 8}},
    {"\x04\x01\x00\x7f\x02\x4a\x02\x01\x04\xff", 10, {0, 4, 6, 8}},
    {"\x80\x00\xd8\x06\x07\x80\x21\xf4\x52\x06\x00\x0a\x0b\xd8\x04\x05\xf3\x03\x01\x0a\x07\xf0\x00"
     "\x01\x03\x07",
     26,
     {2, 6, 16, 18}},
};
static const uint32_t lines[] = {11, 212, 213, 212};

READING_TEST(a_frame_is_at_the_line_that_cpython_gives_its_instruction)
{
    const struct layout *layout = world->layout;
    int64_t format = layout->line_table_format;
    uint64_t code = world_code(world, "f", (struct items){0});
    uint64_t frame = world_frame(world, code, ITEMS(0), 0);
    uint64_t table = world_object(world, world->object, 128);
    world_set(world, code, layout->code_line_table, table);
    world_set(world, table, layout->object_length, line_tables[format].length);
    mock_write(&world->mock, table + layout->bytes_data, line_tables[format].table,
               line_tables[format].length);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        uint32_t offset = line_tables[format].offsets[i];
        if (layout->has_interpreter_frames)
            world_set(world, frame, layout->frame_instruction,
                      code + layout->code_instructions + offset);
        else /* 3.10 counts instructions, and the versions before it bytes */
            mock_put(&world->mock, frame + layout->frame_instruction, offset >> format, 4);
        assert_int_equal(frame_line(python, frame, code), lines[i]);
    }
    world_set(world, table, layout->object_length, UINT64_MAX);
    assert_int_equal(frame_line(python, frame, code), 10);
}

READING_TEST(a_list_of_threads_that_leads_round_is_torn)
{
    world_set(world, world->interpreter, world->layout->interpreter_threads, 0);
    uint64_t oldest = world_thread(world, 1, 0);
    uint64_t newest = world_thread(world, 2, 0);
    for (int is_torn = 0; is_torn <= 1; is_torn++) {
        CLEANUP(state_free) struct runtime_state state;
        struct error error;
        assert_true(state_read(&state, python, &error));
        assert_int_equal(state.torn, is_torn);
        assert_int_equal(state.threads.count, 2);
        assert_int_equal(state.threads.items[0].ident, 1);
        world_set(world, oldest, world->layout->thread_next, newest);
    }
}

TEST(a_space_over_a_source_reads_up_to_the_end_of_a_mapping)
{
    CLEANUP(mock_close) struct mock mock;
    mock_open(&mock, "/bin/true");
    CLEANUP(space_close) struct space space = space_over_source(&mock.source);
    mock_write(&mock, MOCK_HEAP_END - 4, "end", 4);
    mock_write(&mock, MOCK_HEAP + PAGE_BYTES - 2, "across", 7);
    assert_string_equal(space_string(&space, MOCK_HEAP_END - 4, PAGE_BYTES), "end");
    assert_string_equal(space_string(&space, MOCK_HEAP + PAGE_BYTES - 2, PAGE_BYTES), "across");
    assert_string_equal(space_string(&space, MOCK_HEAP + PAGE_BYTES - 2, 6), "");
    assert_int_equal(space_u8(&space, MOCK_HEAP_END - 2), 'd');
    assert_int_equal(space_word(&space, MOCK_HEAP_END - 4), 0);
    assert_null(space_array(&space, MOCK_HEAP_END - 4, 5, 1));
    assert_null(space_array(&space, MOCK_HEAP, (uint64_t)1 << 61, WORD));
    assert_false(space_has_array(&space, MOCK_HEAP, 1, UINT64_MAX));
}

TEST(a_space_over_a_source_keeps_only_so_much_until_it_forgets)
{
    CLEANUP(mock_close) struct mock mock;
    mock_open(&mock, "/bin/true");
    CLEANUP(space_close) struct space space = space_over_source(&mock.source);
    uint64_t copied = 0;
    while (copied <= SPACE_MOST_COPIED &&
           space_array(&space, MOCK_HEAP, MOCK_HEAP_BYTES, 1) != NULL)
        copied += MOCK_HEAP_BYTES;
    assert_in_range(copied, SPACE_MOST_COPIED / 2, SPACE_MOST_COPIED);
    space_forget(&space);
    assert_non_null(space_array(&space, MOCK_HEAP, MOCK_HEAP_BYTES, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strs_of_every_width_are_read_and_made_harmless),
        cmocka_unit_test(what_makes_no_sense_as_a_str_is_refused),
        cmocka_unit_test(ints_are_read_as_far_as_they_fit_a_word),
        cmocka_unit_test(a_dict_gives_its_live_entries_and_a_damaged_one_none),
        cmocka_unit_test(a_tuple_that_runs_off_its_mapping_has_no_length),
        cmocka_unit_test(types_have_the_names_that_python_prints),
        cmocka_unit_test(a_thread_leads_to_its_frames_their_code_and_their_variables),
        cmocka_unit_test(a_class_that_is_called_code_is_not_taken_for_it),
        cmocka_unit_test(a_frame_is_at_the_line_that_cpython_gives_its_instruction),
        cmocka_unit_test(a_list_of_threads_that_leads_round_is_torn),
        cmocka_unit_test(a_space_over_a_source_reads_up_to_the_end_of_a_mapping),
        cmocka_unit_test(a_space_over_a_source_keeps_only_so_much_until_it_forgets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
