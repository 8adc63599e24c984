#include "analyzer/export/drawing.h"

#include <string.h>

/* Graphviz refuses a string of 16 KiB, and a long line makes the picture useless well before. */
enum {
    LONGEST_LINE = 120
};

static void write_line(FILE *out, const char *line, size_t length)
{
    AUTO_TEXT escaped = {0};
    text_append_escaped(&escaped, line, length);
    const char *text = text_string(&escaped);
    for (size_t i = 0; text[i] != '\0'; i++) {
        if (i >= LONGEST_LINE && (text[i] & 0xc0) != 0x80) {
            fputs("...", out);
            break;
        }
        if (text[i] == '"' || text[i] == '\\')
            fputc('\\', out);
        fputc(text[i], out);
        /* Graphviz reads entities in plain labels too. */
        if (text[i] == '&')
            fputs("amp;", out);
    }
}

static void write_label(FILE *out, const char *label)
{
    fputs("label=\"", out);
    while (*label != '\0') {
        size_t length = strcspn(label, "\n");
        write_line(out, label, length);
        label += length + (label[length] != '\0');
        fputs(*label != '\0' ? "\\n" : "", out);
    }
    fputc('"', out);
}

void drawing_start(struct drawing *drawing, const char *title)
{
    fputs("digraph paths {\n  graph [fontname=Helvetica, labelloc=t, ", drawing->out);
    write_label(drawing->out, title);
    fputs("];\n  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
          "color=\"#8a94a3\"];\n  edge [fontname=Helvetica, fontsize=10, color=\"#5b6472\"];\n",
          drawing->out);
}

uint32_t drawing_box(struct drawing *drawing, const char *key, const char *label,
                     enum box_style style)
{
    static const char *const fills[] = {
        [BOX_START] = "#d6e6fb", [BOX_PLAIN] = "#f4f5f7", [BOX_TARGET] = "#ffd9b0"};
    uint32_t known = intern_count(&drawing->boxes);
    uint32_t box = intern_string(&drawing->boxes, key);
    if (box == known) {
        fprintf(drawing->out, "  n%u [fillcolor=\"%s\", ", box, fills[style]);
        write_label(drawing->out, label);
        fputs("];\n", drawing->out);
    }
    return box;
}

bool drawing_has_box(const struct drawing *drawing, const char *key)
{
    return intern_find(&drawing->boxes, key, strlen(key)) != NONE;
}

void drawing_arrow(struct drawing *drawing, uint32_t from, uint32_t to, const char *label,
                   bool guessed)
{
    AUTO_TEXT key = {0};
    text_printf(&key, "%u %u %s", from, to, label);
    uint32_t known = intern_count(&drawing->arrows);
    if (intern_string(&drawing->arrows, text_string(&key)) < known)
        return;
    AUTO_TEXT marked = {0};
    text_printf(&marked, "%s%s", label, guessed ? "\n(guessed)" : "");
    fprintf(drawing->out, "  n%u -> n%u [%s", from, to, guessed ? "style=dashed, " : "");
    write_label(drawing->out, text_string(&marked));
    fputs("];\n", drawing->out);
}

void drawing_finish(struct drawing *drawing)
{
    fputs("}\n", drawing->out);
    intern_free(&drawing->boxes);
    intern_free(&drawing->arrows);
}
