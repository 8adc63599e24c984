/* What a command answers: sections of rows, with sentences between them. The renderers turn it
 * into text, JSON or CSV. All text is escaped as it comes in, so any string may be passed. */
#ifndef ANALYZER_RENDER_ANSWER_H
#define ANALYZER_RENDER_ANSWER_H

#include <jansson.h>

#include "common/text.h"

/* How a column's integers are shown to a reader. */
enum unit {
    UNIT_PLAIN,
    UNIT_COUNT,
    UNIT_COUNT_DELTA,
    UNIT_BYTES,
    UNIT_BYTES_DELTA,
    UNIT_ADDRESS, /* in hex for programs too */
};

/* An array of these ends with a zeroed one. */
struct column {
    const char *key;     /* its name for programs, or NULL if it is only for readers */
    const char *heading; /* its name for readers, or NULL if it is only for programs */
    enum unit unit;
    bool optional; /* readers don't see it if all its cells are empty or zero */
};

enum cell_kind {
    CELL_NULL,
    CELL_INTEGER,
    CELL_REAL,
    CELL_BOOLEAN,
    CELL_TEXT,
    CELL_NESTED,
};

struct cell {
    enum cell_kind kind;
    union {
        int64_t integer; /* or boolean */
        double real;
        size_t text; /* an offset in the section's strings */
        json_t *nested;
    };
};

/* A line that readers see under a row. */
struct aside {
    size_t row;
    size_t text;
};

/* For `omitted`: there are more rows, but counting them would take a scan. */
#define OMITTED_SOME (-1)

struct section {
    const char *key; /* "rows" for the command's main answer; NULL if it is only for readers */
    const struct column *columns; /* borrowed; NULL for a section that is only its sentences */
    size_t column_count;
    struct text sentences; /* lines that readers see above the rows */
    const char *title;     /* of the rows, or NULL; borrowed */
    struct text next_step; /* a command to try, which readers see after the sentences */
    bool headless;         /* readers need no headings */
    VEC(struct cell) cells;
    VEC(struct aside) asides;
    struct text strings;
    int64_t omitted; /* rows that the limit cut off */
};

struct answer {
    const char *command;
    bool for_readers; /* else only the sections and columns that have keys will be used */
    VEC(struct section *) sections;
    json_t *extras;       /* further keys for programs */
    struct text warnings; /* lines */
    VEC(void *) owned;    /* blocks to free with the answer */
    enum exit_status status;
};

#define AUTO_ANSWER CLEANUP(answer_free) struct answer

/* The section belongs to the answer. */
struct section *answer_section(struct answer *answer, const char *key,
                               const struct column *columns);
/* Adds a line for readers, after all that is there. */
void answer_say(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Ends the paragraph with a command to try. */
void answer_next_step(struct answer *answer, const char *command);
/* Makes what comes next a new paragraph. */
void answer_break(struct answer *answer);
/* Adds a line that goes to stderr, whatever the format. */
void answer_warn(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes over `value`. */
void answer_extra(struct answer *answer, const char *key, json_t *value);
void answer_free(struct answer *answer);

/* These fill the section's cells, row by row and in the order of its columns. */
void cell_null(struct section *section);
void cell_integer(struct section *section, int64_t value);
void cell_integer_if(struct section *section, bool known, int64_t value);
void cell_real(struct section *section, double value);
void cell_boolean(struct section *section, bool value);
void cell_bytes(struct section *section, const void *bytes, size_t length);
void cell_text(struct section *section, const char *string);
/* NULL for an empty string. */
void cell_text_if_any(struct section *section, const char *string);
void cell_printf(struct section *section, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes over `value`. */
void cell_nested(struct section *section, json_t *value);

/* Adds a line under the last row. */
void section_aside(struct section *section, const char *format, ...) PRINTF_LIKE(2, 3);
size_t section_row_count(const struct section *section);
/* Returns false, and counts a row as omitted, if the section has `limit` rows already. */
bool section_has_room(struct section *section, size_t limit);
const char *section_string(const struct section *section, size_t offset);

/* Parts of nested values. An empty string becomes null. */
json_t *nested_text(const char *string);
json_t *nested_address(uint64_t address);

#endif
