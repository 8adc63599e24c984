#include <inttypes.h>
#include <string.h>

#include "analyzer/render/render.h"
#include "common/format.h"

void render_csv_text(const char *string, FILE *out)
{
    /* A spreadsheet takes a cell that starts with one of these for a formula, even in quotes.
     * Tabs and line ends can't occur: they are escaped already. */
    char first = string[strspn(string, " ")];
    bool formula = first != '\0' && strchr("=+-@", first) != NULL;
    bool quoted = strpbrk(string, "\",;") != NULL;
    fputs(quoted ? "\"" : "", out);
    fputs(formula ? "'" : "", out);
    for (; *string != '\0'; string++) {
        if (*string == '"')
            fputc('"', out);
        fputc(*string, out);
    }
    fputs(quoted ? "\"" : "", out);
}

static void write_nested(const json_t *value, FILE *out)
{
    char *encoded = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    if (encoded == NULL)
        memory_exhausted();
    render_csv_text(encoded, out);
    free(encoded);
}

static void write_cell(const struct section *section, const struct cell *cell, enum unit unit,
                       FILE *out)
{
    if (cell->kind == CELL_INTEGER && unit == UNIT_ADDRESS)
        fputs(format_address((uint64_t)cell->integer).text, out);
    else if (cell->kind == CELL_INTEGER || cell->kind == CELL_BOOLEAN)
        fprintf(out, "%" PRId64, cell->integer);
    else if (cell->kind == CELL_REAL)
        fprintf(out, "%.17g", cell->real);
    else if (cell->kind == CELL_TEXT)
        render_csv_text(section_string(section, cell->text), out);
    else if (cell->kind == CELL_NESTED)
        write_nested(cell->nested, out);
}

/* Writes the column's names if `cells` is NULL. */
static void write_row(const struct section *section, const struct cell *cells, FILE *out)
{
    const char *separator = "";
    for (size_t i = 0; i < section->column_count; i++) {
        const struct column *column = &section->columns[i];
        if (column->key == NULL)
            continue;
        fputs(separator, out);
        separator = ",";
        if (cells == NULL)
            render_csv_text(column->key, out);
        else
            write_cell(section, &cells[i], column->unit, out);
    }
    fputc('\n', out);
}

void render_csv(const struct answer *answer, FILE *out)
{
    vec_each (entry, &answer->sections) {
        const struct section *section = *entry;
        if (section->key == NULL || !string_equal(section->key, "rows"))
            continue;
        write_row(section, NULL, out);
        for (size_t row = 0; row < section_row_count(section); row++)
            write_row(section, &section->cells.items[row * section->column_count], out);
    }
}
