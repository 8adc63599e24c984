#include "analyzer/render/answer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/format.h"

static void append_escaped_format(struct text *text, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

static void append_escaped_format(struct text *text, const char *format, va_list arguments)
{
    char *raw;
    int length = vasprintf(&raw, format, arguments);
    if (length < 0)
        memory_exhausted();
    text_append_escaped(text, raw, (size_t)length);
    free(raw);
}

struct section *answer_section(struct answer *answer, const char *key, const struct column *columns)
{
    /* Sentences that have just been said are the new section's introduction. */
    if (answer->sections.count == 0 || (*vec_last(&answer->sections))->columns != NULL)
        answer_break(answer);
    struct section *section = *vec_last(&answer->sections);
    section->key = key;
    section->columns = columns;
    for (; columns != NULL && (columns->key != NULL || columns->heading != NULL); columns++)
        section->column_count++;
    return section;
}

void answer_break(struct answer *answer)
{
    vec_push(&answer->sections, NEW_ARRAY(NULL, struct section, 1));
}

void answer_say(struct answer *answer, const char *format, ...)
{
    struct text *sentences = &answer_section(answer, NULL, NULL)->sentences;
    va_list arguments;
    va_start(arguments, format);
    append_escaped_format(sentences, format, arguments);
    va_end(arguments);
    text_append(sentences, "\n");
}

void answer_next_step(struct answer *answer, const char *command)
{
    text_append_escaped(&answer_section(answer, NULL, NULL)->next_step, command, strlen(command));
    answer_break(answer);
}

void answer_warn(struct answer *answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_escaped_format(&answer->warnings, format, arguments);
    va_end(arguments);
    text_append(&answer->warnings, "\n");
}

void answer_extra(struct answer *answer, const char *key, json_t *value)
{
    if (answer->extras == NULL)
        answer->extras = json_object();
    if (json_object_set_new(answer->extras, key, value) != 0)
        memory_exhausted();
}

static void section_free(struct section *section)
{
    vec_each (cell, &section->cells)
        if (cell->kind == CELL_NESTED)
            json_decref(cell->nested);
    vec_free(&section->cells);
    vec_free(&section->asides);
    text_free(&section->sentences);
    text_free(&section->next_step);
    text_free(&section->strings);
    memory_free(section);
}

void answer_free(struct answer *answer)
{
    vec_each (section, &answer->sections)
        section_free(*section);
    vec_free(&answer->sections);
    vec_each (block, &answer->owned)
        memory_free(*block);
    vec_free(&answer->owned);
    json_decref(answer->extras);
    text_free(&answer->warnings);
}

void cell_null(struct section *section)
{
    vec_push(&section->cells, (struct cell){.kind = CELL_NULL});
}

void cell_integer(struct section *section, int64_t value)
{
    cell_integer_if(section, true, value);
}

void cell_integer_if(struct section *section, bool known, int64_t value)
{
    vec_push(&section->cells,
             (struct cell){.kind = known ? CELL_INTEGER : CELL_NULL, .integer = value});
}

void cell_real(struct section *section, double value)
{
    vec_push(&section->cells, (struct cell){.kind = CELL_REAL, .real = value});
}

void cell_boolean(struct section *section, bool value)
{
    vec_push(&section->cells, (struct cell){.kind = CELL_BOOLEAN, .integer = value});
}

void cell_bytes(struct section *section, const void *bytes, size_t length)
{
    vec_push(&section->cells,
             (struct cell){.kind = CELL_TEXT, .text = text_length(&section->strings)});
    text_append_escaped(&section->strings, bytes, length);
    text_append_bytes(&section->strings, "", 1);
}

void cell_text(struct section *section, const char *string)
{
    cell_bytes(section, string, strlen(string));
}

void cell_text_if_any(struct section *section, const char *string)
{
    if (*string != '\0')
        cell_text(section, string);
    else
        cell_null(section);
}

void cell_printf(struct section *section, const char *format, ...)
{
    vec_push(&section->cells,
             (struct cell){.kind = CELL_TEXT, .text = text_length(&section->strings)});
    va_list arguments;
    va_start(arguments, format);
    append_escaped_format(&section->strings, format, arguments);
    va_end(arguments);
    text_append_bytes(&section->strings, "", 1);
}

void cell_nested(struct section *section, json_t *value)
{
    if (value == NULL)
        memory_exhausted();
    vec_push(&section->cells, (struct cell){.kind = CELL_NESTED, .nested = value});
}

void section_aside(struct section *section, const char *format, ...)
{
    vec_push(&section->asides, (struct aside){.row = section_row_count(section) - 1,
                                              .text = text_length(&section->strings)});
    va_list arguments;
    va_start(arguments, format);
    append_escaped_format(&section->strings, format, arguments);
    va_end(arguments);
    text_append_bytes(&section->strings, "", 1);
}

size_t section_row_count(const struct section *section)
{
    return section->column_count > 0 ? section->cells.count / section->column_count : 0;
}

bool section_has_room(struct section *section, size_t limit)
{
    bool room = section_row_count(section) < limit;
    section->omitted += !room;
    return room;
}

const char *section_string(const struct section *section, size_t offset)
{
    return text_string(&section->strings) + offset;
}

json_t *nested_text(const char *string)
{
    AUTO_TEXT safe = {0};
    text_append_escaped(&safe, string, strlen(string));
    return *string != '\0' ? json_string(text_string(&safe)) : json_null();
}

json_t *nested_address(uint64_t address)
{
    return json_string(format_address(address).text);
}
