/* A tensor's description, on made-up tensors: laid out as in several releases, and damaged. */
#include "dumper/decode/decoders.h"
#include "tests/unit/mock_python.h"

#define TENSOR_TEST(name)                                                                          \
    static void name##_in(struct world *world);                                                    \
    TEST(name)                                                                                     \
    {                                                                                              \
        in_every_world(name##_in);                                                                 \
    }                                                                                              \
    static void name##_in(struct world *world)

/* The words of a TensorImpl, from its pointer to the object. */
enum {
    BACK,
    RANK,
    SIZES,
    ELEMENTS = 13,
    TRAITS
};

/* The word with the dtype, device and flags, as real tensors of float32 have it. */
#define TRAITS_2_1 0x0141ff00010006
#define TRAITS_2_13 0x014101ff000006
#define TRAITS_NESTED 0x494101ff000006

struct release {
    const char *type;
    uint64_t field; /* the word of the object's body that points to the TensorImpl */
    uint64_t back;  /* the word of that which points back */
    uint64_t traits;
};

static const struct release old_torch = {"torch._C._TensorBase", 1, 8, TRAITS_2_1};
static const struct release new_torch = {"torch._C.TensorBase", 0, 6, TRAITS_2_13};

struct tensor {
    uint64_t object;
    uint64_t back;
};

static struct tensor make_tensor(struct world *world, struct release release, struct items sizes)
{
    uint64_t head = (uint64_t)world->layout->object_size;
    uint64_t class = world_class(world, "Tensor", NULL, 0);
    world_set(world, class, world->layout->type_basicsize, head + 4 * WORD);
    world_set(world, class, world->layout->type_base,
              world_c_type(world, release.type, head + 4 * WORD, 0, 0));
    uint64_t object = world_object(world, class, head + 4 * WORD);
    uint64_t impl = mock_allocate(&world->mock, 26 * WORD);
    uint64_t back = impl + release.back * WORD;
    mock_word(&world->mock, object + head + release.field * WORD, impl);

    uint64_t table = back + SIZES * WORD;
    if (sizes.count > 5) {
        table = mock_allocate(&world->mock, 2 * sizes.count * WORD);
        mock_word(&world->mock, back + SIZES * WORD, table);
    }
    uint64_t elements = 1;
    for (size_t i = 0; i < sizes.count; i++) {
        mock_word(&world->mock, table + i * WORD, sizes.objects[i]);
        elements *= sizes.objects[i];
    }
    mock_word(&world->mock, back, object);
    mock_word(&world->mock, back + RANK * WORD, sizes.count);
    mock_word(&world->mock, back + ELEMENTS * WORD, elements);
    mock_word(&world->mock, back + TRAITS * WORD, release.traits);
    return (struct tensor){object, back};
}

static struct tensor with_word(struct world *world, struct tensor tensor, uint64_t word,
                               uint64_t value)
{
    mock_word(&world->mock, tensor.back + word * WORD, value);
    return tensor;
}

/* Whatever its detail, all of a tensor's C fields must be left to be searched for pointers. */
static void assert_detail(struct world *world, struct tensor tensor, const char *expected)
{
    struct python python = python_in(space_over_image(&world->mock.image), &world->runtime);
    CLEANUP(catalog_free) struct catalog catalog;
    catalog_init(&catalog, &python, &world->mock.image, &(struct runtime_state){0});
    const struct type *type =
        types_learn(&catalog.types, world_get(world, tensor.object, world->layout->object_type));
    assert_true(type->is_opaque);
    assert_int_equal(type->first_field, world->layout->object_size);

    CLEANUP(intern_free) struct intern_table strings;
    CLEANUP(intern_free) struct intern_table details;
    intern_init(&strings, NULL);
    intern_init(&details, NULL);
    struct labels *labels = labels_new(&catalog.names, &strings, &details, 0);
    CLEANUP(decoding_free) struct decoding decoding;
    decoding_init_labelling(&decoding, &catalog, labels);
    decode_object(&decoding, tensor.object, type);
    labels_free(labels);

    struct detail detail;
    memcpy(&detail, intern_text(&details, decoding.detail), sizeof detail);
    assert_string_equal(intern_text(&strings, detail.name), expected);
    assert_int_equal(decoding.size, type->basic_size);
}

TENSOR_TEST(the_shape_is_found_wherever_a_release_has_it)
{
    assert_detail(world, make_tensor(world, old_torch, ITEMS(3, 4)), "float32 (3, 4)");
    assert_detail(world, make_tensor(world, new_torch, ITEMS(7)), "float32 (7,)");
    assert_detail(world, make_tensor(world, new_torch, (struct items){0}), "float32 ()");
    assert_detail(world, make_tensor(world, new_torch, ITEMS(1, 2, 3, 4, 5, 6)),
                  "float32 (1, 2, 3, 4, 5, 6)");
    struct tensor owned = make_tensor(world, old_torch, ITEMS(2, 0));
    assert_detail(world, with_word(world, owned, BACK, owned.object | 1), "float32 (2, 0)");
}

TENSOR_TEST(a_tensor_that_breaks_an_invariant_has_no_detail)
{
    static const struct {
        uint64_t word;
        uint64_t value;
    } faults[] = {
        {BACK, 0},
        {RANK, 1},
        {RANK, 6}, /* which makes the first size a pointer */
        {RANK, UINT64_MAX},
        {SIZES, 5},
        {SIZES, 3 + (1ULL << 62)}, /* the product wraps round to the right one */
        {ELEMENTS, 13},
        {TRAITS, TRAITS_2_13 + 200}, /* a dtype of the future */
        {TRAITS, 6},                 /* no device */
        {TRAITS, TRAITS_NESTED},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct tensor tensor = make_tensor(world, new_torch, ITEMS(3, 4));
        assert_detail(world, with_word(world, tensor, faults[i].word, faults[i].value), "");
    }
    assert_detail(world, make_tensor(world, new_torch, ITEMS(-3ULL, -4ULL)), "");
    struct tensor empty = make_tensor(world, new_torch, ITEMS(1, 2, 3, 4, 5, 0));
    assert_detail(world, with_word(world, empty, SIZES, WORD), "");
}

TENSOR_TEST(another_librarys_tensor_has_no_detail)
{
    struct release other = new_torch;
    other.type = "other.TensorBase";
    assert_detail(world, make_tensor(world, other, ITEMS(3, 4)), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shape_is_found_wherever_a_release_has_it),
        cmocka_unit_test(a_tensor_that_breaks_an_invariant_has_no_detail),
        cmocka_unit_test(another_librarys_tensor_has_no_detail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
