/* A growable string, and the escaping that makes any bytes harmless to print. A zeroed text is
 * empty and ready. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/vec.h"

struct text {
    VEC(char) bytes;
};

#define AUTO_TEXT CLEANUP(text_free) struct text

void text_append_bytes(struct text *text, const void *bytes, size_t length);
void text_append(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends a character as UTF-8. Controls, surrogates and characters that reorder or break lines
 * become \xNN or \uNNNN. */
void text_append_character(struct text *text, uint32_t character);
/* Appends bytes that should be UTF-8, escaping as above, and as \xNN where they are invalid.
 * Escaping twice changes nothing. */
void text_append_escaped(struct text *text, const void *bytes, size_t length);

/* Appends a space and a word, escaped, and quoted as a shell needs it. */
void text_append_argument(struct text *command, const char *word);

/* The string, never NULL. It is good until the text changes. */
const char *text_string(const struct text *text);
void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

static inline size_t text_length(const struct text *text)
{
    return text->bytes.count;
}

/* The columns that valid UTF-8 takes in a terminal. */
size_t string_width(const char *string);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
bool string_equal(const char *a, const char *b);
/* What follows the last `separator`, or the whole string. */
const char *string_after_last(const char *string, char separator);
/* The edits that turn one short word into another, ignoring letter case. */
size_t string_distance(const char *a, const char *b);

#endif
