/* str, bytes and int. */
#include "dumper/cpython/scalars.h"
#include "dumper/decode/decoders.h"

#define WIDE_CHARACTER 4

void decode_str(struct decoding *decoding)
{
    const struct layout *layout = decoding->layout;
    struct str str;
    if (!str_parse(decoding->python, decoding->object, &str))
        return;
    decoding->length = str.length;
    uint64_t bytes = (str.length + 1) * str.width;
    if (str.compact)
        decoding->size = str.address - decoding->object + bytes;
    else
        decode_block(decoding, str.address, bytes);
    /* Other encodings are cached once C code has asked for them. */
    uint64_t utf8 = str.ascii ? 0 : decode_field(decoding, layout->str_utf8);
    if (utf8 != 0 && utf8 != str.address)
        decode_block(decoding, utf8, decode_field(decoding, layout->str_utf8_length) + 1);
    uint64_t wide = decode_field(decoding, layout->str_wide);
    if (wide != str.address)
        decode_block(decoding, wide, (str.length + 1) * WIDE_CHARACTER);
}

void decode_bytes(struct decoding *decoding)
{
    if (decoding->size > decoding->type->basic_size)
        decoding->length = decoding->size - decoding->type->basic_size;
    else
        decoding->length = 0;
}

void decode_int(struct decoding *decoding)
{
    const struct type *type = decoding->type;
    uint64_t digits = (uint64_t)llabs(int_digit_count(decoding->python, decoding->object));
    if (python_array(decoding->python, decoding->object, digits, type->item_size) == NULL)
        digits = 0;
    decoding->size = type->basic_size +
                     MAX(digits, (uint64_t)decoding->layout->int_least_digits) * type->item_size;
}
