/* Patterns and holders, on heaps that are made by hand. */
#include "dumper/derive/derive.h"
#include "tests/unit/unit.h"

#define MOST_OBJECTS 4000
/* Enough for a holder of its own, and too little. */
#define BIG 4096
#define SMALL 16

enum made_type {
    MODULE,
    DICT,
    LIST,
    NODE,
    BYTES,
    CODE,
    TYPE_COUNT,
};

static const uint8_t traits[TYPE_COUNT] = {
    [MODULE] = TRAIT_DEFINITION | TRAIT_SCOPE,  [DICT] = TRAIT_CONTAINER | TRAIT_ANONYMOUS,
    [LIST] = TRAIT_CONTAINER | TRAIT_ANONYMOUS, [BYTES] = TRAIT_TEXT,
    [CODE] = TRAIT_DEFINITION | TRAIT_SEALED,
};

struct made_edge {
    uint32_t source;
    uint32_t target;
    uint8_t form;
    uint32_t label;
};

struct made_heap {
    struct heap heap;
    VEC(struct made_edge) edges;
    uint32_t globals; /* the __dict__ of the module `app` */
};

static void made_free(struct made_heap *made)
{
    heap_free(&made->heap);
    vec_free(&made->edges);
}

static uint32_t add_object(struct made_heap *made, enum made_type type, uint64_t size)
{
    struct heap *heap = &made->heap;
    assert_true(heap->count < MOST_OBJECTS);
    heap->type[heap->count] = type;
    heap->size[heap->count] = size;
    return heap->count++;
}

/* Returns the target. Without a name, the reference is an item. */
static uint32_t refer(struct made_heap *made, uint32_t source, const char *name, uint32_t target,
                      enum edge_kind kind)
{
    enum label_form form = name == NULL                     ? LABEL_INDEX
                           : string_equal(name, "__dict__") ? LABEL_NAMESPACE
                                                            : LABEL_ATTRIBUTE;
    uint32_t label =
        name != NULL ? heap_string(&made->heap, name) : (uint32_t)made->heap.length[source]++;
    vec_push(&made->edges, (struct made_edge){source, target, edge_form(kind, form), label});
    return target;
}

static uint32_t add_child(struct made_heap *made, uint32_t parent, const char *name,
                          enum made_type type, uint64_t size)
{
    return refer(made, parent, name, add_object(made, type, size), EDGE_STRONG);
}

static void made_start(struct made_heap *made)
{
    static const char *const names[TYPE_COUNT] = {"module", "dict",  "list",
                                                  "Node",   "bytes", "code"};
    *made = (struct made_heap){0};
    struct heap *heap = &made->heap;
    heap_init(heap, NULL);
    for (size_t i = 0; i < TYPE_COUNT; i++)
        vec_push(&heap->types, (struct heap_type){.name = heap_string(heap, names[i])});
    heap->type = NEW_ARRAY(NULL, uint32_t, MOST_OBJECTS);
    heap->size = NEW_ARRAY(NULL, uint64_t, MOST_OBJECTS);
    heap->flags = NEW_ARRAY(NULL, uint8_t, MOST_OBJECTS);
    heap->length = NEW_ARRAY(NULL, uint64_t, MOST_OBJECTS);
    heap->detail = NEW_ARRAY(NULL, uint32_t, MOST_OBJECTS);

    uint32_t app = add_object(made, MODULE, SMALL);
    vec_push(&heap->roots,
             (struct heap_root){app, ROOT_MODULE,
                                .route = routes_extend_by_module(&heap->routes, NONE, "app")});
    made->globals = add_child(made, app, "__dict__", DICT, SMALL);
}

#define START(made)                                                                                \
    CLEANUP(made_free) struct made_heap made;                                                      \
    made_start(&made)

static void derive(struct made_heap *made)
{
    struct heap *heap = &made->heap;
    size_t count = made->edges.count;
    struct graph *graph = &heap->graph;
    *graph = (struct graph){heap->count, NEW_ARRAY(NULL, uint32_t, heap->count + 1),
                            NEW_ARRAY(NULL, uint32_t, count), NEW_ARRAY(NULL, uint8_t, count),
                            NEW_ARRAY(NULL, uint32_t, count)};
    for (uint32_t node = 0, at = 0; node < heap->count; graph->first[++node] = at) {
        vec_each (edge, &made->edges) {
            if (edge->source != node)
                continue;
            graph->target[at] = edge->target;
            graph->form[at] = edge->form;
            graph->label[at++] = edge->label;
        }
    }
    derive_from_graph(heap, traits);
}

static const struct holder *holder_of(const struct made_heap *made, uint32_t object)
{
    return &made->heap.holders.list.items[made->heap.holders.of_node[object]];
}

static const char *pattern_of(struct made_heap *made, uint32_t object)
{
    return routes_text(&made->heap.routes, holder_of(made, object)->route);
}

TEST(items_have_one_pattern_and_a_dict_is_left_out_of_it)
{
    START(made);
    uint32_t rows = add_child(&made, made.globals, "ROWS", LIST, SMALL);
    uint32_t payload = NONE;
    for (int i = 0; i < 3; i++) {
        uint32_t row = add_child(&made, rows, NULL, NODE, SMALL);
        payload =
            add_child(&made, add_child(&made, row, "__dict__", DICT, SMALL), "payload", BYTES, BIG);
    }
    derive(&made);
    assert_string_equal(pattern_of(&made, payload), "app.ROWS[*].payload");
    assert_int_equal(holder_of(&made, payload)->count, 3);
    assert_int_equal(holder_of(&made, payload)->flags, HOLDER_PLURAL);
    assert_int_equal(holder_of(&made, rows)->flags, HOLDER_VARIABLE);
    assert_int_equal(holder_of(&made, rows)->entries, 3);
    assert_int_equal(holder_of(&made, rows)->retained, 3 * BIG + 7 * SMALL);
}

TEST(a_chain_folds_into_its_first_link)
{
    START(made);
    uint32_t link = add_child(&made, made.globals, "HEAD", NODE, SMALL);
    for (int i = 0; i < 1000; i++)
        link = add_child(&made, link, "next", NODE, SMALL);
    derive(&made);
    assert_string_equal(pattern_of(&made, link), "app.HEAD.next");
    assert_int_equal(holder_of(&made, link)->count, 1000);
    assert_int_equal(holder_of(&made, link)->folded, 999);
}

TEST(what_two_containers_share_is_held_jointly)
{
    START(made);
    uint32_t first = add_child(&made, made.globals, "FIRST", LIST, SMALL);
    uint32_t second = add_child(&made, made.globals, "SECOND", LIST, SMALL);
    uint32_t own = add_child(&made, first, NULL, BYTES, BIG);
    uint32_t shared =
        refer(&made, second, NULL, add_child(&made, first, NULL, BYTES, BIG), EDGE_STRONG);
    refer(&made, second, NULL, own, EDGE_WEAK);
    derive(&made);

    const struct holders *holders = &made.heap.holders;
    assert_false(holder_of(&made, own)->flags & HOLDER_JOINT);
    assert_true(holder_of(&made, shared)->flags & HOLDER_JOINT);
    assert_int_equal(holder_of(&made, first)->retained, SMALL + BIG);
    assert_int_equal(holders->owners.count, 2);
    assert_int_equal(holders->owners.items[0].owner, holders->of_node[second]);
    assert_int_equal(holders->owners.items[1].owner, holders->of_node[first]);
}

TEST(small_holders_are_gathered_but_a_variables_container_is_not)
{
    START(made);
    uint32_t empty = add_child(&made, made.globals, "EMPTY", LIST, SMALL);
    uint32_t name = add_child(&made, made.globals, "NAME", BYTES, SMALL);
    derive(&made);
    assert_string_equal(pattern_of(&made, empty), "app.EMPTY");
    assert_string_equal(pattern_of(&made, name), "app.<other>");
}

TEST(a_holder_is_kept_however_big_the_rest_of_the_heap_is)
{
    START(made);
    uint32_t table = add_child(&made, made.globals, "TABLE", BYTES, BIG);
    add_child(&made, made.globals, "HUGE", BYTES, 100 * GIB);
    derive(&made);
    assert_string_equal(pattern_of(&made, table), "app.TABLE");
}

TEST(an_entry_with_a_name_of_its_own_is_held_jointly)
{
    START(made);
    uint32_t results = add_child(&made, made.globals, "RESULTS", LIST, SMALL);
    uint32_t last = refer(&made, results, NULL, add_child(&made, made.globals, "last", BYTES, BIG),
                          EDGE_STRONG);
    uint32_t settings = add_child(&made, made.globals, "SETTINGS", NODE, BIG);
    for (int i = 0; i < 2; i++)
        refer(&made, add_child(&made, results, NULL, NODE, SMALL), "settings", settings,
              EDGE_STRONG);
    derive(&made);
    assert_true(holder_of(&made, last)->flags & HOLDER_JOINT);
    assert_false(holder_of(&made, settings)->flags & HOLDER_JOINT);
}

TEST(a_path_goes_round_a_loader_and_prefers_a_public_name)
{
    START(made);
    uint32_t loader = add_child(&made, made.globals, "__loader__", NODE, SMALL);
    uint32_t shared = add_child(&made, loader, "session", NODE, BIG);
    uint32_t own = add_child(&made, loader, "cache", BYTES, BIG);
    uint32_t app = refer(&made, made.globals, "APP",
                         add_child(&made, made.globals, "_app", NODE, SMALL), EDGE_STRONG);
    refer(&made, add_child(&made, app, "runner", LIST, SMALL), NULL, shared, EDGE_STRONG);
    derive(&made);
    assert_string_equal(pattern_of(&made, shared), "app.APP.runner[*]");
    assert_string_equal(pattern_of(&made, own), "app.__loader__.cache");
}

static uint32_t add_value(struct made_heap *made, uint32_t dict, enum label_form form,
                          const char *key)
{
    uint32_t value = add_object(made, BYTES, BIG);
    made->heap.length[dict]++;
    vec_push(&made->edges, (struct made_edge){dict, value, edge_form(EDGE_STRONG, form),
                                              heap_string(&made->heap, key)});
    return value;
}

TEST(a_key_is_in_a_pattern_only_as_a_records_field)
{
    START(made);
    uint32_t record = add_child(&made, made.globals, "STATE", DICT, SMALL);
    uint32_t field = add_value(&made, record, LABEL_KEY, "rows");
    uint32_t users = add_child(&made, made.globals, "USERS", DICT, SMALL);
    uint32_t entry = add_value(&made, users, LABEL_KEY, "root");
    add_value(&made, users, LABEL_DATA_KEY, "");
    derive(&made);
    assert_string_equal(pattern_of(&made, field), "app.STATE['rows']");
    assert_string_equal(pattern_of(&made, entry), "app.USERS[*]");
    assert_int_equal(holder_of(&made, entry)->count, 2);
}

TEST(guesses_garbage_and_code_are_told_apart)
{
    START(made);
    uint32_t box = add_child(&made, made.globals, "BOX", NODE, SMALL);
    uint32_t guessed = refer(&made, box, "inner", add_object(&made, NODE, SMALL), EDGE_GUESSED);
    uint32_t beyond = add_child(&made, guessed, "data", BYTES, BIG);
    uint32_t cycle = add_object(&made, LIST, BIG);
    refer(&made, cycle, NULL, cycle, EDGE_STRONG);
    uint32_t code = add_child(&made, made.globals, "CODE", CODE, SMALL);
    uint32_t constant = add_child(&made, code, "co_consts", BYTES, BIG);
    derive(&made);

    assert_int_equal(holder_of(&made, beyond)->flags, HOLDER_GUESSED);
    assert_string_equal(pattern_of(&made, cycle), "<garbage>");
    assert_true(holder_of(&made, cycle)->flags & HOLDER_GARBAGE);
    assert_ptr_equal(holder_of(&made, constant), holder_of(&made, code));
    assert_true(holder_of(&made, code)->flags & HOLDER_OVERHEAD);
}

TEST(the_holders_of_any_graph_have_each_byte_once)
{
    static const char *const names[] = {NULL, NULL, "a", "b", "__dict__"};
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        START(made);
        uint64_t total = 2 * SMALL;
        for (int i = 0; i < 60; i++)
            total += made.heap.size[add_object(&made, random_below(&seed, TYPE_COUNT),
                                               random_below(&seed, BIG))];
        for (int i = 0; i < 100; i++) {
            uint32_t source = random_below(&seed, made.heap.count);
            uint32_t target = random_below(&seed, made.heap.count);
            const char *name = names[random_below(&seed, COUNT_OF(names))];
            refer(&made, source, name, target, random_below(&seed, 8) ? EDGE_STRONG : EDGE_GUESSED);
        }
        derive(&made);

        uint64_t own = 0;
        uint64_t at_the_top = 0;
        vec_each (holder, &made.heap.holders.list) {
            assert_true(holder->parent == NONE ||
                        holder->parent < holder - made.heap.holders.list.items);
            own += holder->size;
            at_the_top += holder->parent == NONE ? holder->retained : 0;
        }
        assert_int_equal(own, total);
        assert_int_equal(at_the_top, total);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_have_one_pattern_and_a_dict_is_left_out_of_it),
        cmocka_unit_test(a_chain_folds_into_its_first_link),
        cmocka_unit_test(what_two_containers_share_is_held_jointly),
        cmocka_unit_test(small_holders_are_gathered_but_a_variables_container_is_not),
        cmocka_unit_test(a_holder_is_kept_however_big_the_rest_of_the_heap_is),
        cmocka_unit_test(an_entry_with_a_name_of_its_own_is_held_jointly),
        cmocka_unit_test(a_path_goes_round_a_loader_and_prefers_a_public_name),
        cmocka_unit_test(a_key_is_in_a_pattern_only_as_a_records_field),
        cmocka_unit_test(guesses_garbage_and_code_are_told_apart),
        cmocka_unit_test(the_holders_of_any_graph_have_each_byte_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
