/* The decoders, on made-up objects of every layout: whole, damaged, and on several threads. */
#include <inttypes.h>
#include <pthread.h>

#include "dumper/decode/decoders.h"
#include "tests/unit/mock_python.h"

#define WORKERS 4

#define DECODING_TEST(name)                                                                        \
    static void name##_in(struct world *world);                                                    \
    TEST(name)                                                                                     \
    {                                                                                              \
        in_every_world(name##_in);                                                                 \
    }                                                                                              \
    static void name##_in(struct world *world)

/* What the first pass leaves. */
struct first_pass {
    struct python python;
    struct catalog catalog;
    struct address_set owned;
};

/* Decodes the objects that have a type, as the walk does. */
static void first_pass_run(struct first_pass *pass, struct world *world, struct items items)
{
    const struct image *image = &world->mock.image;
    pass->python = python_in(space_over_image(image), &world->runtime);
    catalog_init(&pass->catalog, &pass->python, image, &(struct runtime_state){0});
    address_set_init(&pass->owned, image);
    CLEANUP(decoding_free) struct decoding decoding;
    decoding_init_learning(&decoding, &pass->catalog, &pass->owned);
    for (size_t i = 0; i < items.count; i++) {
        const struct type *type = object_type(&decoding.types, items.objects[i]);
        if (type != NULL)
            decode_object(&decoding, items.objects[i], type);
    }
    names_learn_scopes(&pass->catalog.names, &pass->catalog.types);
}

static void first_pass_free(struct first_pass *pass)
{
    catalog_free(&pass->catalog);
    address_set_free(&pass->owned);
}

/* All that one thread of the second pass writes to. */
struct worker {
    struct intern_table strings;
    struct intern_table details;
    struct decoding decoding;
    struct text printed;
};

static void worker_init(struct worker *worker, const struct catalog *catalog, uint32_t value_length)
{
    intern_init(&worker->strings, NULL);
    intern_init(&worker->details, NULL);
    worker->printed = (struct text){0};
    struct labels *labels =
        labels_new(&catalog->names, &worker->strings, &worker->details, value_length);
    decoding_init_labelling(&worker->decoding, catalog, labels);
}

static void worker_free(struct worker *worker)
{
    labels_free(worker->decoding.labels);
    decoding_free(&worker->decoding);
    intern_free(&worker->strings);
    intern_free(&worker->details);
    text_free(&worker->printed);
}

/* The latest references, each as its label or index, after "~" if it is weak and "-" if hidden. */
static const char *print_references(struct worker *worker)
{
    text_truncate(&worker->printed, 0);
    vec_each (reference, &worker->decoding.references) {
        enum edge_kind kind = edge_kind_of(reference->form);
        text_append(&worker->printed, reference == worker->decoding.references.items ? "" : " ");
        text_append(&worker->printed, kind == EDGE_WEAK ? "~" : kind == EDGE_HIDDEN ? "-" : "");
        if (label_is_index(label_form_of(reference->form)))
            text_printf(&worker->printed, "%u", reference->label);
        else
            text_append(&worker->printed, reference->label != 0
                                              ? intern_text(&worker->strings, reference->label)
                                              : "?");
    }
    return text_string(&worker->printed);
}

/* Returns its references as printed, or "no object". */
static const char *decode(struct worker *worker, uint64_t object)
{
    const struct type *type = object_type(&worker->decoding.types, object);
    if (type == NULL)
        return "no object";
    decode_object(&worker->decoding, object, type);
    return print_references(worker);
}

/* Both passes, for a test on one thread. */
struct passes {
    struct first_pass first;
    struct worker worker;
};

static struct worker *passes_run(struct passes *passes, struct world *world, struct items items,
                                 uint32_t value_length)
{
    first_pass_run(&passes->first, world, items);
    worker_init(&passes->worker, &passes->first.catalog, value_length);
    return &passes->worker;
}

static void passes_free(struct passes *passes)
{
    worker_free(&passes->worker);
    first_pass_free(&passes->first);
}

#define AUTO_PASSES CLEANUP(passes_free) struct passes

DECODING_TEST(a_list_counts_its_block_and_tells_of_room_that_appending_did_not_leave)
{
    uint64_t item = world_int(world, 1, false);
    uint64_t snug = world_list(world, ITEMS(item, item), 4);
    uint64_t roomy = world_list(world, ITEMS(item), 100);
    AUTO_PASSES passes;
    struct worker *worker = passes_run(&passes, world, ITEMS(snug, roomy), 0);
    assert_string_equal(decode(worker, snug), "0 1");
    assert_int_equal(worker->decoding.references.items[1].target, item);
    assert_int_equal(worker->decoding.size, worker->decoding.type->basic_size + 4 * WORD);
    assert_int_equal(worker->decoding.overhead, world->layout->gc_head_size);
    assert_int_equal(worker->decoding.spare, 0);
    assert_true(
        address_set_has(&passes.first.owned, world_get(world, snug, world->layout->list_items)));
    assert_string_equal(decode(worker, roomy), "0");
    assert_int_equal(worker->decoding.spare, 99 * WORD);
}

DECODING_TEST(a_damaged_list_has_no_items_and_no_block)
{
    const struct layout *layout = world->layout;
    const struct {
        int64_t field;
        uint64_t value;
    } damages[] = {{layout->object_length, MOCK_HEAP_BYTES},
                   {layout->object_length, UINT64_MAX},
                   {layout->list_items, MOCK_NOWHERE}};
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        uint64_t list = world_list(world, ITEMS(world->str), 1);
        world_set(world, list, damages[i].field, damages[i].value);
        AUTO_PASSES passes;
        struct worker *worker = passes_run(&passes, world, ITEMS(list), 0);
        assert_string_equal(decode(worker, list), "");
        assert_int_equal(worker->decoding.length, 0);
        assert_int_equal(worker->decoding.size, worker->decoding.type->basic_size);
    }
}

DECODING_TEST(a_short_tuple_is_a_record_and_a_long_one_a_sequence)
{
    uint64_t x = world_int(world, 1, false);
    uint64_t record = world_tuple(world, ITEMS(x, 0, x));
    uint64_t sequence = world_tuple(world, ITEMS(x, x, x, x, x, x, x, x, x));
    AUTO_PASSES passes;
    struct worker *worker = passes_run(&passes, world, ITEMS(record, sequence), 0);
    assert_string_equal(decode(worker, record), "0 2"); /* one that is still being filled */
    assert_int_equal(label_form_of(worker->decoding.references.items[0].form), LABEL_FIELD);
    decode(worker, sequence);
    assert_int_equal(label_form_of(worker->decoding.references.items[0].form), LABEL_INDEX);
    assert_int_equal(worker->decoding.size, world->layout->tuple_items + 9 * WORD);
}

DECODING_TEST(a_set_passes_over_the_dummies_of_removed_items)
{
    const struct layout *layout = world->layout;
    uint64_t set = world_object(world, world->set, layout->set_small_table + 16 * WORD);
    uint64_t table = set + layout->set_small_table;
    uint64_t item = world_int(world, 1, false);
    world_set(world, set, layout->set_table, table);
    world_set(world, set, layout->set_mask, 7);
    mock_write(&world->mock, table, (uint64_t[]){world->object, UINT64_MAX, 0, 0, item, 1},
               6 * WORD);
    AUTO_PASSES passes;
    struct worker *worker = passes_run(&passes, world, ITEMS(set), 0);
    assert_string_equal(decode(worker, set), "?");
    assert_int_equal(worker->decoding.references.items[0].target, item);
    assert_int_equal(worker->decoding.size, worker->decoding.type->basic_size);
}

DECODING_TEST(scalars_have_the_size_of_their_contents)
{
    const struct layout *layout = world->layout;
    uint64_t ascii = world_str(world, "abc");
    uint64_t wide = world_wide_str(world, U"λόγος");
    uint64_t number = world_int(world, (uint64_t)1 << 40, true);
    AUTO_PASSES passes;
    struct worker *worker = passes_run(&passes, world, ITEMS(ascii, wide, number), 0);
    assert_string_equal(decode(worker, ascii), "");
    assert_int_equal(worker->decoding.size, layout->str_ascii_size + 4);
    decode(worker, wide);
    assert_int_equal(worker->decoding.size, layout->str_compact_size + 6 * 2);
    assert_int_equal(worker->decoding.length, 5);
    decode(worker, number);
    assert_int_equal(worker->decoding.size, layout->int_digits + 2 * 4);
}

DECODING_TEST(a_key_is_shown_only_if_the_program_has_it_or_values_are_wanted)
{
    uint64_t x = world_int(world, 42, true);
    uint64_t code = world_code(world, "f", ITEMS(world_str(world, "user")));
    uint64_t dict =
        world_dict(world, ITEMS(world_str(world, "user"), x, world_str(world, "hunter2"), x, x, x));
    AUTO_PASSES discreet;
    assert_string_equal(decode(passes_run(&discreet, world, ITEMS(dict, code), 0), dict),
                        "user key ? key ? key");
    assert_int_equal(intern_find(&discreet.worker.strings, "hunter2", 7), NONE);
    AUTO_PASSES frank;
    assert_string_equal(decode(passes_run(&frank, world, ITEMS(dict, code, x), 4), dict),
                        "user key hunt key -42 key");
}

DECODING_TEST(slots_that_code_has_are_named_and_an_instance_has_its_class)
{
    uint64_t class = world_class(world, "Order", (const char *[]){"id", "unset", "lines"}, 3);
    uint64_t order = world_object(world, class, world->layout->object_size + 3 * WORD);
    mock_write(&world->mock, order + world->layout->object_size,
               (uint64_t[]){world_int(world, 1, false), 0, order}, 3 * WORD);
    uint64_t code = world_code(world, "total", ITEMS(world_str(world, "lines")));
    AUTO_PASSES passes;
    struct worker *worker = passes_run(&passes, world, ITEMS(order, class, code), 0);
    assert_string_equal(decode(worker, order), "? lines __class__");
    assert_int_equal(worker->decoding.references.items[2].target, class);
    assert_false(worker->decoding.type->is_opaque);
    assert_string_equal(decode(worker, class), "__dict__ __base__ -__name__ -__qualname__");
}

DECODING_TEST(a_weak_reference_holds_only_its_callback)
{
    uint64_t weak = world_object(world, world->weakref, 128);
    world_set(world, weak, world->layout->weakref_object, world->str);
    world_set(world, weak, world->layout->weakref_callback, world->dict);
    AUTO_PASSES passes;
    assert_string_equal(decode(passes_run(&passes, world, ITEMS(weak), 0), weak),
                        "~referent __callback__");
}

DECODING_TEST(a_frame_names_its_variables_and_its_place)
{
    uint64_t code =
        world_code(world, "handle", ITEMS(world_str(world, "a"), world_str(world, "b")));
    uint64_t frame = world_frame(world, code, ITEMS(0, world_int(world, 1, false)), 0);
    AUTO_PASSES passes;
    uint64_t variables = world_get(world, code, world->layout->code_variables);
    struct worker *worker = passes_run(&passes, world, ITEMS(code, variables), 0);
    decode_frame_contents(&worker->decoding, frame);
    assert_string_equal(print_references(worker), "b code");
    struct detail place;
    intern_read(&worker->details, decode_frame_detail(&worker->decoding, frame), &place);
    assert_string_equal(intern_text(&worker->strings, place.name), "handle");
    assert_string_equal(intern_text(&worker->strings, place.file), "app.py");
}

DECODING_TEST(a_class_that_has_a_builtins_name_does_not_get_its_decoder)
{
    uint64_t impostor = world_object(world, world_class(world, "list", NULL, 0), 128);
    world_set(world, impostor, world->layout->object_length, 1);
    world_set(world, impostor, world->layout->list_items, impostor);
    AUTO_PASSES passes;
    assert_string_equal(decode(passes_run(&passes, world, ITEMS(impostor), 0), impostor),
                        "__class__");
}

DECODING_TEST(the_second_pass_adds_no_type_to_the_catalog)
{
    uint64_t list = world_list(world, ITEMS(world->str), 1);
    AUTO_PASSES passes;
    struct worker *worker = passes_run(&passes, world, ITEMS(list), 0);
    assert_string_equal(decode(worker, world_int(world, 1, false)), "no object");
    assert_int_equal(passes.first.catalog.types.all.count, 1);
}

/* Objects of each kind, with more types and names than a worker's caches keep apart. */
static void populate(struct world *world, int rounds, vec_u64 *objects)
{
    for (int i = 0; i < rounds; i++) {
        char name[16];
        snprintf(name, sizeof name, "name%d", i);
        uint64_t key = world_str(world, name);
        uint64_t number = world_int(world, (uint64_t)i, false);
        uint64_t class = world_class(world, name, (const char *[]){name}, 1);
        uint64_t instance = world_object(world, class, world->layout->object_size + WORD);
        uint64_t dict = world_dict(world, ITEMS(key, instance, number, key));
        world_set(world, instance, world->layout->object_size, dict);
        const uint64_t made[] = {key,
                                 number,
                                 class,
                                 instance,
                                 dict,
                                 world_code(world, name, ITEMS(key)),
                                 world_tuple(world, ITEMS(key, dict)),
                                 world_list(world, ITEMS(instance), 3)};
        for (size_t j = 0; j < COUNT_OF(made); j++)
            vec_push(objects, made[j]);
    }
}

struct job {
    const struct catalog *catalog;
    const vec_u64 *objects;
    pthread_barrier_t *start; /* may be NULL */
    size_t first;             /* it goes round from there */
    uint64_t sum;             /* of a hash of all that it found out about each object */
};

static void *run_job(void *argument)
{
    struct job *job = argument;
    CLEANUP(worker_free) struct worker worker;
    worker_init(&worker, job->catalog, 80);
    if (job->start != NULL)
        pthread_barrier_wait(job->start);
    for (size_t i = 0; i < job->objects->count; i++) {
        uint64_t object = job->objects->items[(job->first + i) % job->objects->count];
        decode(&worker, object);
        struct detail place;
        intern_read(&worker.details, worker.decoding.detail, &place);
        text_printf(&worker.printed, " %s %" PRIu64, intern_text(&worker.strings, place.name),
                    worker.decoding.size);
        uint64_t hash = object;
        for (const char *at = text_string(&worker.printed); *at != '\0'; at++)
            hash = hash_mix(hash + (uint8_t)*at);
        job->sum += hash;
    }
    return NULL;
}

/* The catalog is moved to a page that can't be written, so that a write to it crashes. */
DECODING_TEST(threads_that_share_a_catalog_decode_as_one_thread_does)
{
    AUTO_VEC vec_u64 objects = {0};
    populate(world, 500, &objects);
    CLEANUP(first_pass_free) struct first_pass pass;
    first_pass_run(&pass, world, (struct items){objects.items, objects.count});
    struct catalog *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *shared = pass.catalog;
    assert_int_equal(mprotect(shared, sizeof *shared, PROT_READ), 0);

    struct job alone = {shared, &objects, .sum = 0};
    run_job(&alone);
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, WORKERS);
    pthread_t threads[WORKERS];
    struct job jobs[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        jobs[i] = (struct job){shared, &objects, &start, i * objects.count / WORKERS, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
    }
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(jobs[i].sum, alone.sum);
    pthread_barrier_destroy(&start);
    munmap(shared, sizeof *shared);
}

DECODING_TEST(no_damage_makes_an_object_larger_than_the_memory_that_there_is)
{
    AUTO_VEC vec_u64 objects = {0};
    struct range made = {.start = world->mock.next_block};
    populate(world, 20, &objects);
    made.end = world->mock.next_block;
    uint64_t seed = world->layout->release;
    size_t decoded = 0;
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 200; i++)
            mock_damage(&world->mock, made, &seed);
        AUTO_PASSES passes;
        struct worker *worker =
            passes_run(&passes, world, (struct items){objects.items, objects.count}, 80);
        vec_each (object, &objects) {
            if (string_equal(decode(worker, *object), "no object"))
                continue;
            decoded++;
            assert_in_range(worker->decoding.size - worker->decoding.type->basic_size + PAGE_BYTES,
                            0, 3 * MOCK_HEAP_BYTES);
            assert_in_range(worker->decoding.references.count, 0, MOCK_HEAP_BYTES / WORD);
        }
    }
    assert_true(decoded > objects.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_counts_its_block_and_tells_of_room_that_appending_did_not_leave),
        cmocka_unit_test(a_damaged_list_has_no_items_and_no_block),
        cmocka_unit_test(a_short_tuple_is_a_record_and_a_long_one_a_sequence),
        cmocka_unit_test(a_set_passes_over_the_dummies_of_removed_items),
        cmocka_unit_test(scalars_have_the_size_of_their_contents),
        cmocka_unit_test(a_key_is_shown_only_if_the_program_has_it_or_values_are_wanted),
        cmocka_unit_test(slots_that_code_has_are_named_and_an_instance_has_its_class),
        cmocka_unit_test(a_weak_reference_holds_only_its_callback),
        cmocka_unit_test(a_frame_names_its_variables_and_its_place),
        cmocka_unit_test(a_class_that_has_a_builtins_name_does_not_get_its_decoder),
        cmocka_unit_test(the_second_pass_adds_no_type_to_the_catalog),
        cmocka_unit_test(threads_that_share_a_catalog_decode_as_one_thread_does),
        cmocka_unit_test(no_damage_makes_an_object_larger_than_the_memory_that_there_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
