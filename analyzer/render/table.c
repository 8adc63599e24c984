#include <inttypes.h>
#include <unistd.h>

#include "analyzer/render/render.h"
#include "common/format.h"

/* A longer cell sticks out, so that it doesn't push all the other rows apart. */
enum {
    WIDEST_COLUMN = 72
};

struct placement {
    bool shown;
    bool numeric;
    size_t width;
};

static struct formatted format_integer(int64_t value, enum unit unit)
{
    switch (unit) {
    case UNIT_COUNT:
        return format_count(value);
    case UNIT_COUNT_DELTA:
        return format_count_delta(value);
    case UNIT_BYTES:
        return format_bytes(value);
    case UNIT_BYTES_DELTA:
        return format_bytes_delta(value);
    case UNIT_ADDRESS:
        return format_address((uint64_t)value);
    default: {
        struct formatted plain;
        snprintf(plain.text, sizeof plain.text, "%" PRId64, value);
        return plain;
    }
    }
}

/* The result may be in `scratch`. */
static const char *cell_string(const struct section *section, size_t index,
                               struct formatted *scratch)
{
    const struct cell *cell = &section->cells.items[index];
    switch (cell->kind) {
    case CELL_INTEGER:
        *scratch =
            format_integer(cell->integer, section->columns[index % section->column_count].unit);
        return scratch->text;
    case CELL_REAL:
        snprintf(scratch->text, sizeof scratch->text, "%.15g", cell->real);
        return scratch->text;
    case CELL_BOOLEAN:
        return cell->integer ? "yes" : "";
    case CELL_TEXT:
        return section_string(section, cell->text);
    default:
        return "";
    }
}

static struct placement place_column(const struct section *section, size_t index)
{
    const struct column *column = &section->columns[index];
    if (column->heading == NULL)
        return (struct placement){0};
    struct placement placement = {
        .shown = !column->optional,
        .numeric = column->unit != UNIT_PLAIN,
        .width = section->headless ? 0 : string_width(column->heading),
    };
    for (; index < section->cells.count; index += section->column_count) {
        const struct cell *cell = &section->cells.items[index];
        struct formatted scratch;
        size_t width = string_width(cell_string(section, index, &scratch));
        if (width <= WIDEST_COLUMN)
            placement.width = MAX(placement.width, width);
        placement.numeric |= cell->kind == CELL_INTEGER || cell->kind == CELL_REAL;
        placement.shown |= cell->kind == CELL_INTEGER ? cell->integer != 0 : width > 0;
    }
    return placement;
}

/* Spaces are owed until something follows them, so that no line ends in any. */
static void write_cell(FILE *out, const char *string, const struct placement *placement,
                       size_t *owed)
{
    size_t width = string_width(string);
    size_t padding = placement->width - MIN(width, placement->width);
    if (placement->numeric)
        *owed += padding;
    if (*string != '\0') {
        fprintf(out, "%*s%s", (int)*owed, "", string);
        *owed = 0;
    }
    *owed += 2 + (placement->numeric ? 0 : padding);
}

bool render_is_colour_refused(void)
{
    const char *refusal = getenv("NO_COLOR");
    return refusal != NULL && *refusal != '\0';
}

static bool wants_colour(FILE *out)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(out)) && !render_is_colour_refused() && terminal != NULL &&
           !string_equal(terminal, "dumb");
}

static void write_headings(const struct section *section, const struct placement *placements,
                           FILE *out)
{
    bool colour = wants_colour(out);
    size_t owed = 0;
    fputs(colour ? "\033[1m" : "", out);
    for (size_t i = 0; i < section->column_count; i++)
        if (placements[i].shown)
            write_cell(out, section->columns[i].heading, &placements[i], &owed);
    fputs(colour ? "\033[0m\n" : "\n", out);
}

static void write_rows(const struct section *section, FILE *out)
{
    AUTO_FREE struct placement *placements =
        NEW_ARRAY(NULL, struct placement, section->column_count);
    for (size_t i = 0; i < section->column_count; i++)
        placements[i] = place_column(section, i);
    if (!section->headless)
        write_headings(section, placements, out);

    size_t aside = 0;
    for (size_t row = 0; row < section_row_count(section); row++) {
        size_t owed = 0;
        for (size_t i = 0; i < section->column_count; i++) {
            struct formatted scratch;
            if (placements[i].shown)
                write_cell(out, cell_string(section, row * section->column_count + i, &scratch),
                           &placements[i], &owed);
        }
        fputc('\n', out);
        for (; aside < section->asides.count && section->asides.items[aside].row == row; aside++)
            fprintf(out, "%s\n", section_string(section, section->asides.items[aside].text));
    }
    if (section->omitted == OMITTED_SOME)
        fputs("... and more (-n 0 lists all)\n", out);
    else if (section->omitted > 0)
        fprintf(out, "... and %s more (-n 0 lists all)\n", format_count(section->omitted).text);
}

static bool has_rows_for_readers(const struct section *section)
{
    for (size_t i = 0; i < section->column_count; i++)
        if (section->columns[i].heading != NULL)
            return section_row_count(section) > 0;
    return false;
}

void render_table(const struct answer *answer, FILE *out)
{
    bool first = true;
    vec_each (entry, &answer->sections) {
        const struct section *section = *entry;
        bool has_next_step = text_length(&section->next_step) > 0;
        bool has_rows = has_rows_for_readers(section);
        if (text_length(&section->sentences) == 0 && !has_next_step && section->title == NULL &&
            !has_rows)
            continue;
        fprintf(out, "%s%s", first ? "" : "\n", text_string(&section->sentences));
        first = false;
        if (has_next_step)
            fprintf(out, "Next: %s\n", text_string(&section->next_step));
        if (section->title != NULL)
            fprintf(out, "%s:\n", section->title);
        if (has_rows)
            write_rows(section, out);
    }
}
