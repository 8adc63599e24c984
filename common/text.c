#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_append_bytes(struct text *text, const void *bytes, size_t length)
{
    vec_reserve(&text->bytes, text->bytes.count + length + 1);
    if (length > 0)
        memcpy(text->bytes.items + text->bytes.count, bytes, length);
    text->bytes.count += length;
    text->bytes.items[text->bytes.count] = '\0';
}

void text_append(struct text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    vec_reserve(&text->bytes, text->bytes.count + (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text->bytes.items + text->bytes.count, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->bytes.count += (size_t)length;
}

static bool needs_unicode_escape(uint32_t c)
{
    bool surrogate = c >= 0xd800 && c <= 0xdfff;
    bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return surrogate || reorders || c == 0xfffe || c == 0xffff;
}

void text_append_character(struct text *text, uint32_t character)
{
    if (character < 0x20 || (character >= 0x7f && character < 0xa0)) {
        text_printf(text, "\\x%02x", character);
    } else if (needs_unicode_escape(character)) {
        text_printf(text, "\\u%04x", character);
    } else if (character > 0x10ffff) {
        text_printf(text, "\\U%08x", character);
    } else {
        static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
        size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
        uint8_t bytes[4];
        for (size_t i = length - 1; i > 0; i--, character >>= 6)
            bytes[i] = 0x80 | (character & 0x3f);
        bytes[0] = (uint8_t)(lead[length] | character);
        text_append_bytes(text, bytes, length);
    }
}

/* Returns the length of the UTF-8 sequence at `bytes`, or 0 if there is none. */
static size_t decode_character(const uint8_t *bytes, size_t available, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > available)
        return 0;
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3f);
    }
    return *character >= smallest[length] && *character <= 0x10ffff ? length : 0;
}

void text_append_escaped(struct text *text, const void *bytes, size_t length)
{
    const uint8_t *at = bytes;
    while (length > 0) {
        size_t used = 0;
        while (used < length && at[used] >= 0x20 && at[used] < 0x7f)
            used++;
        uint32_t character;
        if (used > 0) {
            text_append_bytes(text, at, used);
        } else if ((used = decode_character(at, length, &character)) > 0) {
            text_append_character(text, character);
        } else {
            text_printf(text, "\\x%02x", *at);
            used = 1;
        }
        at += used;
        length -= used;
    }
}

void text_append_argument(struct text *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-";
    AUTO_TEXT safe = {0};
    text_append_escaped(&safe, word, strlen(word));
    word = text_string(&safe);
    if (strchr(word, '\'') != NULL && strpbrk(word, "\"$`\\!") == NULL) {
        text_printf(command, " \"%s\"", word);
        return;
    }
    bool quoted = word[strspn(word, plain)] != '\0';
    text_append(command, quoted ? " '" : " ");
    for (; *word != '\0'; word++)
        text_append_bytes(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_append(command, quoted ? "'" : "");
}

const char *text_string(const struct text *text)
{
    return text->bytes.count > 0 ? text->bytes.items : "";
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->bytes.count) {
        text->bytes.count = length;
        text->bytes.items[length] = '\0';
    }
}

void text_free(struct text *text)
{
    vec_free(&text->bytes);
}

static size_t character_width(uint32_t c)
{
    if (c >= 0x300 && c <= 0x36f)
        return 0;
    bool wide = (c >= 0x1100 && c <= 0x115f) || (c >= 0x2e80 && c <= 0xa4cf) ||
                (c >= 0xac00 && c <= 0xd7a3) || (c >= 0xf900 && c <= 0xfaff) ||
                (c >= 0xff01 && c <= 0xff60) || (c >= 0x1f300 && c <= 0x3fffd);
    return wide ? 2 : 1;
}

size_t string_width(const char *string)
{
    size_t width = 0;
    for (size_t at = 0, length = strlen(string); at < length;) {
        uint32_t character;
        size_t used = decode_character((const uint8_t *)string + at, length - at, &character);
        width += character_width(character);
        at += MAX(used, 1);
    }
    return width;
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

bool string_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

const char *string_after_last(const char *string, char separator)
{
    const char *last = strrchr(string, separator);
    return last != NULL ? last + 1 : string;
}

size_t string_distance(const char *a, const char *b)
{
    size_t row[65];
    size_t columns = strnlen(b, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; a[i] != '\0'; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
            size_t best = MIN(diagonal + differ, MIN(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[columns];
}
