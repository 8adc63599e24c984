/* The dtype and shape of a PyTorch tensor. They are in a C++ object, c10::TensorImpl, whose layout
 * moves between releases. So it is found by what is true of it in all of them, and a tensor of
 * which any of that is not true gets no description. */
#include "dumper/decode/decoders.h"

/* The pointer to the TensorImpl is the object's first field, or follows a flag. */
#define BODY_WORDS 2
/* The TensorImpl's pointer back to the object is its word 8 in torch 2.1, and 6 in 2.13. */
#define HEAD_WORDS 16
/* Older releases set this bit of that pointer while the TensorImpl owns the object. */
#define OWNS_OBJECT 1
#define INLINE_RANK 5
#define MAX_RANK 64

/* What follows that pointer. Offsets count from it. */
enum {
    IMPL_RANK = 8,
    IMPL_SIZES = 16, /* sizes and strides; or above INLINE_RANK, a pointer to them */
    IMPL_ELEMENTS = 104,
    IMPL_DTYPE = 112,
    /* Whether the optional device is set, as it always is: c10::optional has that first. */
    IMPL_OLD_HAS_DEVICE = 114,
    IMPL_HAS_DEVICE = 116,
    IMPL_POLICY = 118,
};

/* A nested or a symbolic tensor computes its sizes, and leaves zeros in these fields. */
#define POLICY_CUSTOM_SIZES 8

/* By c10::ScalarType, which is only ever added to, since saved models have its numbers. */
/* clang-format off */
static const char *const dtypes[] = {
    "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", "complex32",
    "complex64", "complex128", "bool", "qint8", "quint8", "qint32", "bfloat16", "quint4x2",
    "quint2x4", "bits1x8", "bits2x4", "bits4x2", "bits8", "bits16", "float8_e5m2", "float8_e4m3fn",
    "float8_e5m2fnuz", "float8_e4m3fnuz", "uint16", "uint32", "uint64", "uint1", "uint2", "uint3",
    "uint4", "uint5", "uint6", "uint7", "int1", "int2", "int3", "int4", "int5", "int6", "int7",
    "float8_e8m0fnu", "float4_e2m1fn_x2",
};
/* clang-format on */

static bool sizes_multiply_to(const struct python *python, uint64_t sizes, uint64_t rank,
                              uint64_t elements)
{
    if (rank > MAX_RANK || !space_has_data(&python->space, sizes))
        return false;
    int64_t product = 1;
    for (uint64_t i = 0; i < rank; i++) {
        int64_t size = (int64_t)python_word(python, sizes + i * WORD);
        if (size < 0 || __builtin_mul_overflow(product, size, &product))
            return false;
    }
    return (uint64_t)product == elements;
}

/* `at` is the address of what may be the TensorImpl's pointer back to the object. */
static uint32_t describe_impl(struct decoding *decoding, uint64_t at)
{
    const struct python *python = decoding->python;
    if ((python_word(python, at) & ~(uint64_t)OWNS_OBJECT) != decoding->object)
        return 0;
    uint64_t rank = python_word(python, at + IMPL_RANK);
    uint64_t sizes = rank <= INLINE_RANK ? at + IMPL_SIZES : python_word(python, at + IMPL_SIZES);
    uint16_t dtype = (uint16_t)python_u32(python, at + IMPL_DTYPE);
    bool has_device = python_u8(python, at + IMPL_OLD_HAS_DEVICE) == 1 ||
                      python_u8(python, at + IMPL_HAS_DEVICE) == 1;
    if (!has_device || dtype >= COUNT_OF(dtypes) ||
        (python_u8(python, at + IMPL_POLICY) & POLICY_CUSTOM_SIZES) ||
        !sizes_multiply_to(python, sizes, rank, python_word(python, at + IMPL_ELEMENTS)))
        return 0;
    return describe_shape(decoding, dtypes[dtype], sizes, (uint32_t)rank);
}

uint32_t describe_tensor(struct decoding *decoding)
{
    uint32_t detail = 0;
    for (int64_t field = 0; field < BODY_WORDS; field++) {
        uint64_t impl = decode_field(decoding, decoding->layout->object_size + field * WORD);
        for (uint64_t word = 0; word < HEAD_WORDS && detail == 0; word++)
            detail = describe_impl(decoding, impl + word * WORD);
    }
    return detail;
}
