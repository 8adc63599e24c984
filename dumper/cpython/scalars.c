#include "dumper/cpython/scalars.h"

#define DIGIT_BITS 30

bool str_parse(const struct python *python, uint64_t object, struct str *str)
{
    const struct layout *layout = python->layout;
    uint32_t state = python_u32(python, object + layout->str_state);
    *str = (struct str){
        .length = python_word(python, object + layout->str_length),
        .width = state >> layout->str_kind_bit & 7,
        .ascii = state >> layout->str_ascii_bit & 1,
        .compact = state >> layout->str_compact_bit & 1,
        .interned = (state >> layout->str_interned_bit & 3) != 0,
    };
    if (str->compact)
        str->address = object + (str->ascii ? layout->str_ascii_size : layout->str_compact_size);
    else
        str->address = python_word(python, object + layout->str_data);
    str->characters = python_array(python, str->address, str->length, str->width);
    return str->characters != NULL &&
           (str->width == 1 || (!str->ascii && (str->width == 2 || str->width == 4)));
}

bool str_read(const struct python *python, uint64_t object, struct str *str)
{
    return object_has_flag(python, object, TYPE_FLAG_STR) && str_parse(python, object, str);
}

bool str_equals(const struct python *python, uint64_t object, const char *ascii)
{
    struct str str;
    size_t length = strlen(ascii);
    return python_word(python, object + python->layout->str_length) == length &&
           str_read(python, object, &str) && str.width == 1 &&
           memcmp(str.characters, ascii, length) == 0;
}

uint32_t str_character(const struct str *str, uint64_t index)
{
    uint32_t character = 0;
    memcpy(&character, str->characters + index * str->width, str->width);
    return character;
}

void str_append(const struct str *str, uint64_t limit, struct text *text)
{
    uint64_t length = MIN(str->length, limit);
    if (str->ascii)
        text_append_escaped(text, str->characters, length);
    else
        for (uint64_t i = 0; i < length; i++)
            text_append_character(text, str_character(str, i));
}

int64_t int_digit_count(const struct python *python, uint64_t object)
{
    uint64_t word = object_length(python, object);
    if (!python->layout->has_tagged_ints)
        return MAX((int64_t)word, -INT64_MAX);
    /* The count is above three bits of flags, of which the low two are 2 for a negative sign. */
    return (word & 3) == 2 ? -(int64_t)(word >> 3) : (int64_t)(word >> 3);
}

bool int_read(const struct python *python, uint64_t object, uint64_t *magnitude, bool *negative)
{
    int64_t count = int_digit_count(python, object);
    if (!object_has_flag(python, object, TYPE_FLAG_INT) || llabs(count) > 3)
        return false;
    *magnitude = 0;
    *negative = count < 0;
    for (int64_t i = llabs(count); i-- > 0;) {
        if (*magnitude >> (64 - DIGIT_BITS) != 0)
            return false;
        uint32_t digit = python_u32(python, object + python->layout->int_digits + 4 * i);
        *magnitude = *magnitude << DIGIT_BITS | digit;
    }
    return true;
}
