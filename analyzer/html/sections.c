#include <math.h>
#include <string.h>

#include "analyzer/html/data.h"

enum {
    LONGEST_TEXT = 600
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

json_t *page_name(const char *name, uint32_t holder)
{
    return json_pack("{so so}", "name", page_text(name), "id",
                     holder != NONE ? json_integer(holder) : json_null());
}

json_t *page_phrase(const struct text *text, const vec_name_spans *spans)
{
    const char *bytes = text_string(text);
    json_t *pieces = json_array();
    size_t done = 0;
    vec_each (span, spans) {
        AUTO_TEXT name = {0};
        text_append_bytes(&name, bytes + span->start, span->end - span->start);
        json_array_append_new(pieces, cut_text(bytes + done, span->start - done));
        json_array_append_new(pieces, page_name(text_string(&name), span->holder));
        done = span->end;
    }
    if (done < text_length(text))
        json_array_append_new(pieces, cut_text(bytes + done, text_length(text) - done));
    return pieces;
}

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
    for (size_t row = 0; row < count; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < section->column_count; i++)
            json_array_append_new(
                cells, cell_value(section, &section->cells.items[row * section->column_count + i]));
        json_array_append_new(rows, cells);
    }
    return rows;
}

json_t *page_sections(const struct answer *answer, size_t limit)
{
    json_t *sections = json_array();
    vec_each (entry, &answer->sections) {
        const struct section *section = *entry;
        size_t count = section_row_count(section);
        json_array_append_new(
            sections, json_pack("{ss? ss? so so so so sb}", "key", section->key, "title",
                                section->title, "next", page_text(text_string(&section->next_step)),
                                "sentences", page_lines(&section->sentences), "columns",
                                columns_of(section), "rows", rows_of(section, MIN(count, limit)),
                                "cut", section->omitted != 0 || count > limit));
    }
    return sections;
}

void surroundings_free(struct surroundings *around)
{
    answer_free(&around->before);
    answer_free(&around->after);
}

json_t *page_list(json_t *rows, size_t count, const struct surroundings *around, size_t limit)
{
    return json_pack("{so sb so so}", "before", page_sections(&around->before, limit), "cut",
                     count > json_array_size(rows), "rows", rows, "after",
                     page_sections(&around->after, limit));
}
