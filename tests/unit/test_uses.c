/* Reading bytecode that is corrupt, and ranking the uses that were found. What real bytecode gives
 * is tested against dis, in integration/dumper/test_bytecode.py. */
#include "dumper/mentions/methods.h"
#include "dumper/mentions/ranking.h"
#include "dumper/mentions/uses.h"
#include "tests/unit/mock_python.h"

enum {
    UNITS = 120,
    NAMES = 3,
    ROUNDS = 300,
};

static uint32_t name_by_address(void *context, uint64_t str)
{
    (void)context;
    return (uint32_t)(str / WORD % 5);
}

static const char *any_text(void *context, uint32_t name)
{
    (void)context;
    return name % 2 == 0 ? "setdefault" : "remember";
}

static uint32_t any_module(void *context, const struct use_subject *subject, uint64_t str,
                           bool has_from)
{
    (void)context, (void)subject;
    return has_from ? (uint32_t)str : NONE;
}

/* Sets a code's instructions, and the length that it claims for them. */
static void set_bytecode(struct world *world, uint64_t code, const uint8_t *bytes, uint64_t units)
{
    const struct layout *layout = world->layout;
    bool is_inline = layout->code_instructions != ABSENT;
    uint64_t owner = is_inline ? code : world_get(world, code, layout->code_bytes);
    world_set(world, owner, layout->object_length, units * (is_inline ? 1 : CODE_UNIT));
    mock_write(&world->mock, owner + (is_inline ? layout->code_instructions : layout->bytes_data),
               bytes, UNITS * CODE_UNIT);
}

static uint64_t make_code(struct world *world)
{
    const struct layout *layout = world->layout;
    struct items names =
        ITEMS(world_str(world, "a"), world_str(world, "b"), world_int(world, 1, 0));
    uint64_t code = world_code(world, "work", names);
    world_set(world, code, layout->code_names, world_tuple(world, names));
    world_set(world, code, layout->code_constants, world_tuple(world, names));
    if (layout->code_instructions == ABSENT)
        world_set(world, code, layout->code_bytes, world_object(world, world->object, 512));
    return code;
}

/* Opcodes that the version has, so that the reader goes on; most arguments are in range. */
static void fill_at_random(uint8_t *bytes, const struct opcodes *opcodes, uint64_t *seed)
{
    for (size_t i = 0; i < UNITS; i++) {
        do
            bytes[2 * i] = (uint8_t)random_below(seed, 256);
        while (opcodes->table[bytes[2 * i]].action == ACTION_UNKNOWN);
        bytes[2 * i + 1] = (uint8_t)random_below(seed, random_below(seed, 4) ? NAMES : 256);
    }
}

static void check_table(const struct expressions *table)
{
    for (uint32_t id = 0; id < table->list.count; id++) {
        const struct expression *expression = &table->list.items[id];
        assert_true(expression->hops <= EXPRESSION_MAX_HOPS);
        assert_true(expression->hops == 0 || expression->base < id);
        assert_true(expression->last_use == NONE || expression->last_use < table->uses.count);
    }
}

static void scan_random_code(struct world *world)
{
    struct python python = python_in(space_over_image(&world->mock.image), &world->runtime);
    struct opcodes opcodes;
    opcodes_for_release(world->layout->release, &opcodes);
    assert_int_not_equal(opcodes.jump_unit, 0);
    struct expressions table = {0};
    struct use_finder *finder = uses_new_finder(
        &python, (struct use_oracle){NULL, name_by_address, name_by_address, any_text, any_module},
        &table, NULL);
    struct use_subject subject = {make_code(world), 1, 2, true, true};
    uint64_t seed = world->layout->release;
    uint8_t bytes[UNITS * CODE_UNIT];
    for (int round = 0; round < ROUNDS; round++) {
        fill_at_random(bytes, &opcodes, &seed);
        set_bytecode(world, subject.address, bytes, UNITS);
        assert_int_equal(uses_find(finder, &subject), sizeof bytes + NAMES);
    }
    assert_true(table.uses.count > 0);
    check_table(&table);
    const uint64_t lengths[] = {0, GIB, INT64_MAX / 2};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        set_bytecode(world, subject.address, bytes, lengths[i]);
        assert_int_equal(uses_find(finder, &subject), NAMES);
    }
    subject.address = 1;
    assert_int_equal(uses_find(finder, &subject), 0);
    uses_free_finder(finder);
    expressions_free(&table);
}

TEST(any_bytes_can_be_read_as_bytecode)
{
    in_every_world(scan_random_code);
}

TEST(a_method_is_judged_by_its_name)
{
    const char *const adding[] = {"__setitem__", "add", "appendleft", "put_nowait", "writelines"};
    for (size_t i = 0; i < COUNT_OF(adding); i++)
        assert_int_equal(method_named(adding[i]).use, USE_ADDS);
    assert_int_equal(method_named("pop").use, USE_READS);
    assert_int_equal(method_named("remember").use, USE_CALLS);
    assert_true(method_named("setdefault").gives_item);
}

TEST(a_store_of_what_the_line_has_read_is_an_update)
{
    struct expressions table = {0};
    uint32_t id = expressions_add(&table, EXPRESSION_GLOBAL, 1, 2);
    expressions_use(&table, id, (struct use){.line = 5, .kind = USE_READS});
    expressions_use(&table, id, (struct use){.line = 5, .kind = USE_STORES});
    expressions_use(&table, id, (struct use){.line = 6, .kind = USE_STORES});
    assert_int_equal(table.uses.count, 2);
    assert_int_equal(table.uses.items[0].kind, USE_UPDATES);
    assert_int_equal(table.uses.items[1].kind, USE_STORES);
    expressions_free(&table);
}

struct offer {
    const char *file;
    uint32_t line;
    enum use_kind use;
    bool guessed;
};

/* The lines that are kept, in their order. */
static void assert_ranked(const struct offer *offers, size_t count, const char *expected)
{
    struct heap heap;
    heap_init(&heap, NULL);
    vec_push(&heap.holders.list, (struct holder){0});
    struct mention_ranking ranking = {.heap = &heap};
    for (const struct offer *offer = offers; offer < offers + count; offer++)
        mention_ranking_offer(&ranking, 0,
                              (struct candidate){{0, heap_string(&heap, offer->file), offer->line},
                                                 offer->use,
                                                 .guessed = offer->guessed});
    mention_ranking_finish(&ranking);
    AUTO_TEXT lines = {0};
    vec_each (mention, &heap.mentions)
        text_printf(&lines, "%u ", heap_detail(&heap, mention->detail).line);
    assert_string_equal(text_string(&lines), expected);
    heap_free(&heap);
}

TEST(writers_come_first_and_a_definition_last)
{
    const struct offer offers[] = {
        {"app.py", 1, USE_DEFINES, false},
        {"app.py", 2, USE_READS, false},
        {"app.py", 3, USE_CALLS, false},
        {"app.py", 4, USE_ADDS, true},
        {"/usr/lib/python3.12/queue.py", 5, USE_ADDS, false},
        {"worker.py", 7, USE_ADDS, false},
        {"worker.py", 6, USE_ADDS, false},
    };
    assert_ranked(offers, COUNT_OF(offers), "6 7 5 4 3 2 1 ");
}

TEST(a_line_is_listed_once_with_its_best_use)
{
    const struct offer offers[] = {
        {"app.py", 1, USE_CALLS, false},
        {"app.py", 2, USE_READS, false},
        {"app.py", 2, USE_ADDS, false},
        {"app.py", 2, USE_READS, false},
    };
    assert_ranked(offers, COUNT_OF(offers), "2 1 ");
}

TEST(a_writer_displaces_one_of_many_readers)
{
    struct offer offers[3 * SNAPSHOT_MAX_MENTIONS];
    for (uint32_t i = 0; i < COUNT_OF(offers); i++)
        offers[i] = (struct offer){"app.py", i + 1, i == 19 ? USE_ADDS : USE_READS, false};
    assert_ranked(offers, COUNT_OF(offers), "20 1 2 3 4 5 6 7 8 9 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_can_be_read_as_bytecode),
        cmocka_unit_test(a_method_is_judged_by_its_name),
        cmocka_unit_test(a_store_of_what_the_line_has_read_is_an_update),
        cmocka_unit_test(writers_come_first_and_a_definition_last),
        cmocka_unit_test(a_line_is_listed_once_with_its_best_use),
        cmocka_unit_test(a_writer_displaces_one_of_many_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
