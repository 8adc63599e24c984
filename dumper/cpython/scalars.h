/* Reading strs and ints. */
#ifndef DUMPER_CPYTHON_SCALARS_H
#define DUMPER_CPYTHON_SCALARS_H

#include "dumper/cpython/python.h"

struct str {
    uint64_t address; /* of the characters */
    const uint8_t *characters;
    uint64_t length;
    uint32_t width; /* bytes a character: 1, 2 or 4 */
    bool ascii;
    bool compact; /* the characters follow the header */
    bool interned;
};

/* Reads what is known to be a str. Returns false if it makes no sense as one. */
bool str_parse(const struct python *python, uint64_t object, struct str *str);
/* The same for any object. */
bool str_read(const struct python *python, uint64_t object, struct str *str);
bool str_equals(const struct python *python, uint64_t object, const char *ascii);
uint32_t str_character(const struct str *str, uint64_t index);
/* Appends up to `limit` characters, escaped. */
void str_append(const struct str *str, uint64_t limit, struct text *text);

/* The number of an int's 30-bit digits, negative for a negative int. */
int64_t int_digit_count(const struct python *python, uint64_t object);
/* Returns false unless the object is an int whose magnitude fits 64 bits. */
bool int_read(const struct python *python, uint64_t object, uint64_t *magnitude, bool *negative);

#endif
