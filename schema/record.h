/* SQLite's encodings of integers and of records. Each is written backwards, as a page fills from
 * its end: a function takes the address after its last byte, and returns that of its first. It may
 * overwrite RECORD_OVERRUN bytes before that. */
#ifndef SCHEMA_RECORD_H
#define SCHEMA_RECORD_H

#include <string.h>

#include "common/base.h"

#define RECORD_MAX_COLUMNS 15
#define RECORD_OVERRUN 8
#define RECORD_MAX_BYTES (1 + RECORD_MAX_COLUMNS * 9)
#define VARINT_MAX_BYTES 8
/* In a row of integers, this stands for NULL. */
#define RECORD_NULL INT64_MIN

/* For values below 2^56. */
static inline uint8_t *record_put_varint(uint8_t *at, uint64_t value)
{
    *--at = value & 0x7f;
    while ((value >>= 7) != 0)
        *--at = (uint8_t)(value | 0x80);
    return at;
}

static inline uint8_t *record_put_integer(uint8_t *at, int64_t value, uint8_t *serial_type)
{
    static const uint8_t serial_types[] = {0, 1, 2, 3, 4, 5, 5, 6, 6};
    static const uint8_t widths[] = {0, 1, 2, 3, 4, 6, 6, 8, 8};
    if (value == RECORD_NULL || (uint64_t)value <= 1) {
        *serial_type = value == RECORD_NULL ? 0 : (uint8_t)(8 + value);
        return at;
    }
    unsigned bytes = (unsigned)(71 - __builtin_clrsbll(value)) / 8;
    uint64_t big_endian = __builtin_bswap64((uint64_t)value);
    memcpy(at - sizeof big_endian, &big_endian, sizeof big_endian);
    *serial_type = serial_types[bytes];
    return at - widths[bytes];
}

/* NULLs at the end take no space. With the loops unrolled for each table, every column has branches
 * of its own, which the processor can foresee. */
static ALWAYS_INLINE uint8_t *record_put(uint8_t *at, const int64_t *columns, size_t count)
{
    uint8_t serial_types[RECORD_MAX_COLUMNS];
#pragma GCC unroll 15
    for (size_t i = count; i > 0; i--)
        at = record_put_integer(at, columns[i - 1], &serial_types[i - 1]);
    const uint8_t *body = at;
#pragma GCC unroll 15
    for (size_t i = count; i > 0; i--)
        if (at != body || serial_types[i - 1] != 0 || i == 1)
            *--at = serial_types[i - 1];
    at--;
    *at = (uint8_t)(body - at);
    return at;
}

#endif
