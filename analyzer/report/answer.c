#include <math.h>
#include <string.h>

#include "analyzer/report/page.h"

enum {
    LONGEST_TEXT = 600,
    MOST_LINES = 80
};

static json_t *cut_text(const char *bytes, size_t length)
{
    AUTO_TEXT text = {0};
    if (length > LONGEST_TEXT) {
        size_t head = LONGEST_TEXT / 2;
        size_t tail = length - LONGEST_TEXT / 2;
        while (head > 0 && (bytes[head] & 0xc0) == 0x80)
            head--;
        while (tail < length && (bytes[tail] & 0xc0) == 0x80)
            tail++;
        text_append_escaped(&text, bytes, head);
        text_append(&text, "...");
        bytes += tail;
        length -= tail;
    }
    text_append_escaped(&text, bytes, length);
    return json_string(text_string(&text));
}

json_t *page_text(const char *string)
{
    return cut_text(string, strlen(string));
}

json_t *page_lines(const struct text *text)
{
    json_t *lines = json_array();
    for (const char *line = text_string(text); *line != '\0';) {
        size_t length = strcspn(line, "\n");
        json_array_append_new(lines, cut_text(line, length));
        line += length + (line[length] != '\0');
    }
    return lines;
}

/* Of nested values, the page needs only a series of numbers. The others can be very big. */
static json_t *cell_value(const struct section *section, const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_INTEGER:
        return json_integer(cell->integer);
    case CELL_REAL:
        return isfinite(cell->real) ? json_real(cell->real) : json_null();
    case CELL_BOOLEAN:
        return json_boolean(cell->integer);
    case CELL_TEXT:
        return page_text(section_string(section, cell->text));
    case CELL_NESTED:
        return json_is_integer(json_array_get(cell->nested, 0)) ? json_incref(cell->nested)
                                                                : json_null();
    default:
        return json_null();
    }
}

static json_t *columns_of(const struct section *section)
{
    static const char *const units[] = {
        [UNIT_PLAIN] = "plain",
        [UNIT_COUNT] = "count",
        [UNIT_COUNT_DELTA] = "countDelta",
        [UNIT_BYTES] = "bytes",
        [UNIT_BYTES_DELTA] = "bytesDelta",
        [UNIT_ADDRESS] = "address",
    };
    json_t *columns = json_array();
    for (size_t i = 0; i < section->column_count; i++) {
        const struct column *column = &section->columns[i];
        json_array_append_new(columns, json_pack("{ss? ss? ss sb}", "key", column->key, "heading",
                                                 column->heading, "unit", units[column->unit],
                                                 "optional", column->optional));
    }
    return columns;
}

static json_t *rows_of(const struct section *section, size_t count)
{
    json_t *rows = json_array();
    size_t next = 0;
    for (size_t row = 0; row < count; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < section->column_count; i++)
            json_array_append_new(
                cells, cell_value(section, &section->cells.items[row * section->column_count + i]));
        json_t *asides = json_array();
        for (; next < section->asides.count && section->asides.items[next].row == row; next++) {
            const char *aside = section_string(section, section->asides.items[next].text);
            if (json_array_size(asides) <= MOST_LINES)
                json_array_append_new(
                    asides, page_text(json_array_size(asides) < MOST_LINES ? aside : "    ..."));
        }
        json_array_append_new(rows, json_pack("{so so}", "cells", cells, "asides", asides));
    }
    return rows;
}

json_t *page_answer(const struct report *answer, size_t limit)
{
    json_t *sections = json_array();
    vec_each (entry, &answer->sections) {
        const struct section *section = *entry;
        size_t count = section_row_count(section);
        json_array_append_new(sections, json_pack("{ss? so so so sb}", "key", section->key,
                                                  "sentences", page_lines(&section->sentences),
                                                  "columns", columns_of(section), "rows",
                                                  rows_of(section, MIN(count, limit)), "cut",
                                                  section->omitted != 0 || count > limit));
    }
    return sections;
}
