/* Objects that own or view a buffer. Its bytes count once, for the owner; a view refers to that. */
#include <inttypes.h>

#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

/* No header of CPython's has these structs. Offsets count from the end of PyObject_HEAD. */
enum {
    ARRAY_ITEMS = 8,
    ARRAY_ALLOCATED = 16,
    ARRAY_DESCRIPTION = 24,
    BYTES_IO_BUFFER = 0,

    NDARRAY_DATA = 0,
    NDARRAY_RANK = 8,
    NDARRAY_SHAPE = 16,
    NDARRAY_BASE = 32,
    NDARRAY_DTYPE = 40,
    NDARRAY_FLAGS = 48,
    NDARRAY_ALLOCATOR = 72, /* from numpy 1.22 */
    DTYPE_SCALAR_TYPE = 0,
    DTYPE_KIND = 8,
    DTYPE_1_FLAGS = 11,
    DTYPE_1_ITEM_SIZE = 16,
    DTYPE_1_ALIGNMENT = 20, /* never 0, where numpy 2 has the unused half of its flags */
    DTYPE_2_FLAGS = 16,
    DTYPE_2_ITEM_SIZE = 24,
};

#define NDARRAY_OWNS_DATA 4
#define NDARRAY_MAX_RANK 64
#define DTYPE_HAS_OBJECTS 1

static uint64_t body_field(const struct decoding *decoding, int64_t offset)
{
    return decode_field(decoding, decoding->layout->object_size + offset);
}

void decode_bytearray(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    uint64_t allocated = decode_field(decoding, layout->bytearray_allocated);
    uint64_t length = object_length(decoding->python, decoding->object);
    uint64_t storage = decode_field(decoding, layout->bytearray_storage);
    uint64_t before = decoding->size;
    /* From 3.15 the buffer is a bytes object that Python code never sees. */
    if (storage == 0)
        decode_block(decoding, decode_field(decoding, layout->bytearray_block), allocated);
    else if (allocated > 0)
        decode_block(decoding, storage, layout->bytes_data + allocated + 1);
    decoding->length = MIN(length, decoding->size - before);
}

void decode_memoryview(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->memoryview_buffer, EDGE_STRONG, "<buffer>");
}

void decode_managed_buffer(struct decoding *decoding)
{
    refer_field(decoding, decoding->layout->managed_buffer_owner, EDGE_STRONG, "<owner>");
}

void decode_array(struct decoding *decoding)
{
    /* The description starts with a type code, which is a character or, later, a short string. */
    const struct image *image = decoding->catalog->image;
    uint64_t description = body_field(decoding, ARRAY_DESCRIPTION);
    uint64_t item_size = image_u32(image, description + 4);
    if (item_size == 0 || item_size > 16)
        item_size = image_u8(image, description + WORD);
    uint64_t allocated = body_field(decoding, ARRAY_ALLOCATED);
    uint64_t items = body_field(decoding, ARRAY_ITEMS);
    uint64_t length = object_length(decoding->python, decoding->object);
    decoding->length = 0;
    if (length <= allocated && image_array(image, items, allocated, item_size) != NULL) {
        decoding->length = length;
        decode_block(decoding, items, allocated * item_size);
    }
}

void decode_bytes_io(struct decoding *decoding)
{
    refer_named(decoding, body_field(decoding, BYTES_IO_BUFFER), EDGE_STRONG, "<buffer>");
}

struct dtype {
    uint64_t item_size;
    bool has_objects;
    bool is_object;
};

static struct dtype read_dtype(const struct decoding *decoding, uint64_t dtype)
{
    const struct image *image = decoding->catalog->image;
    uint64_t body = dtype + decoding->layout->object_size;
    bool old = image_u32(image, body + DTYPE_1_ALIGNMENT) != 0;
    return (struct dtype){
        .item_size = old ? image_u32(image, body + DTYPE_1_ITEM_SIZE)
                         : image_word(image, body + DTYPE_2_ITEM_SIZE),
        .has_objects =
            image_u8(image, body + (old ? DTYPE_1_FLAGS : DTYPE_2_FLAGS)) & DTYPE_HAS_OBJECTS,
        .is_object = image_u8(image, body + DTYPE_KIND) == 'O',
    };
}

uint32_t describe_shape(struct decoding *decoding, const char *dtype, uint64_t shape, uint32_t rank)
{
    AUTO_TEXT text = {0};
    text_printf(&text, "%s (", dtype);
    for (uint32_t i = 0; i < rank; i++)
        text_printf(&text, "%s%" PRIu64, i > 0 ? ", " : "",
                    python_word(decoding->python, shape + i * WORD));
    text_append(&text, rank == 1 ? ",)" : ")");
    return labels_detail(
        decoding->labels,
        (struct detail){.name = labels_text(decoding->labels, text_string(&text))});
}

static uint32_t describe_ndarray(struct decoding *decoding, uint64_t dtype, uint64_t shape,
                                 uint32_t rank)
{
    const struct python *python = decoding->python;
    uint64_t scalar =
        python_word(python, dtype + decoding->layout->object_size + DTYPE_SCALAR_TYPE);
    uint32_t name = labels_c_string(decoding->labels,
                                    python_word(python, scalar + decoding->layout->type_name));
    AUTO_TEXT text = {0};
    text_append(&text, string_after_last(intern_text(decoding->labels->strings, name), '.'));
    if (string_ends_with(text_string(&text), "_"))
        text_truncate(&text, text_length(&text) - 1);
    return describe_shape(decoding, text_string(&text), shape, rank);
}

/* The fields of a structured dtype are not read: any word of such an item may be a reference. */
static void refer_elements(struct decoding *decoding, uint64_t data, uint64_t bytes,
                           const struct dtype *dtype)
{
    const uint8_t *items = python_bytes(decoding->python, data, bytes);
    if (items == NULL)
        return;
    if (dtype->is_object) {
        for (uint64_t i = 0; i < bytes / WORD; i++)
            refer(decoding, load_word(items + i * WORD), EDGE_HIDDEN, LABEL_INDEX, (uint32_t)i);
        return;
    }
    for (uint64_t at = 0; at + WORD <= bytes; at++) {
        uint64_t word = load_word(items + at);
        if (address_bit(decoding->catalog->image, word) != NO_BIT)
            refer_named(decoding, word, EDGE_GUESSED, "*guess");
    }
}

/* It has no tp_traverse, so the collector sees none of its references. */
void decode_ndarray(struct decoding *decoding)
{
    const struct python *python = decoding->python;
    uint64_t dtype_object = body_field(decoding, NDARRAY_DTYPE);
    struct dtype dtype = read_dtype(decoding, dtype_object);
    uint64_t shape = body_field(decoding, NDARRAY_SHAPE);
    uint32_t rank = (uint32_t)body_field(decoding, NDARRAY_RANK);
    if (rank > NDARRAY_MAX_RANK)
        return;
    uint64_t bytes = dtype.item_size;
    for (uint32_t i = 0; i < rank; i++)
        if (__builtin_mul_overflow(bytes, python_word(python, shape + i * WORD), &bytes))
            return;
    if (rank > 0)
        decoding->length = python_word(python, shape) & INT64_MAX;
    decode_block(decoding, shape, 2 * WORD * rank); /* the strides follow the shape */
    if (body_field(decoding, NDARRAY_FLAGS) & NDARRAY_OWNS_DATA) {
        decode_block(decoding, body_field(decoding, NDARRAY_DATA), bytes);
        if (dtype.has_objects)
            refer_elements(decoding, body_field(decoding, NDARRAY_DATA), bytes, &dtype);
    }
    refer_named(decoding, body_field(decoding, NDARRAY_BASE), EDGE_HIDDEN, "base");
    refer_named(decoding, dtype_object, EDGE_HIDDEN, "dtype");
    if (decoding->type->decoded_size > (uint64_t)decoding->layout->object_size + NDARRAY_ALLOCATOR)
        refer_named(decoding, body_field(decoding, NDARRAY_ALLOCATOR), EDGE_HIDDEN, "<allocator>");
    if (decoding->labels != NULL)
        decoding->detail = describe_ndarray(decoding, dtype_object, shape, rank);
}
