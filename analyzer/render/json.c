/* Rows are encoded one at a time, so that a list of millions needs no tree of them all. */
#include <math.h>
#include <string.h>

#include "analyzer/render/render.h"

enum {
    OUTPUT_FORMAT = 1
};

static json_t *cell_value(const struct section *section, const struct cell *cell, enum unit unit)
{
    switch (cell->kind) {
    case CELL_INTEGER:
        return unit == UNIT_ADDRESS ? nested_address((uint64_t)cell->integer)
                                    : json_integer(cell->integer);
    case CELL_REAL:
        return isfinite(cell->real) ? json_real(cell->real) : json_null();
    case CELL_BOOLEAN:
        return json_boolean(cell->integer);
    case CELL_TEXT:
        return json_string(section_string(section, cell->text));
    case CELL_NESTED:
        return json_incref(cell->nested);
    default:
        return json_null();
    }
}

/* Takes over `value`. */
static void write_value(json_t *value, FILE *out)
{
    if (value == NULL)
        memory_exhausted();
    json_dumpf(value, out, JSON_ENCODE_ANY);
    json_decref(value);
}

static void write_section(const struct section *section, FILE *out)
{
    fprintf(out, ",\n \"%s\": [", section->key);
    const struct cell *cell = section->cells.items;
    for (size_t row = 0; row < section_row_count(section); row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < section->column_count; i++, cell++) {
            const struct column *column = &section->columns[i];
            if (column->key != NULL &&
                json_object_set_new(object, column->key, cell_value(section, cell, column->unit)))
                memory_exhausted();
        }
        fputs(row > 0 ? ",\n  " : "\n  ", out);
        write_value(object, out);
    }
    fprintf(out, "],\n \"%s_truncated\": %s", section->key, section->omitted ? "true" : "false");
}

static json_t *lines_of(const struct text *text)
{
    json_t *lines = json_array();
    for (const char *line = text_string(text); *line != '\0';) {
        size_t length = strcspn(line, "\n");
        json_array_append_new(lines, json_stringn(line, length));
        line += length + 1;
    }
    return lines;
}

void render_json(const struct answer *answer, FILE *out)
{
    fprintf(out, "{\"format\": %d, \"command\": \"%s\"", OUTPUT_FORMAT, answer->command);
    vec_each (section, &answer->sections)
        if ((*section)->key != NULL)
            write_section(*section, out);
    for (void *extra = json_object_iter(answer->extras); extra != NULL;
         extra = json_object_iter_next(answer->extras, extra)) {
        fprintf(out, ",\n \"%s\": ", json_object_iter_key(extra));
        write_value(json_incref(json_object_iter_value(extra)), out);
    }
    fputs(",\n \"warnings\": ", out);
    write_value(lines_of(&answer->warnings), out);
    fputs("}\n", out);
}
