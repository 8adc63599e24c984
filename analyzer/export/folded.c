#include <inttypes.h>

#include "analyzer/export/export.h"
#include "analyzer/export/stacks.h"

/* The format has no escapes of its own, and a semicolon would start a frame. */
static void write_name(const char *name, FILE *out)
{
    for (; *name != '\0'; name++) {
        if (*name == ';')
            fputs("\\x3b", out);
        else
            fputc(*name, out);
    }
}

bool export_folded(struct request *request, struct report *report, FILE *out, struct error *error)
{
    (void)report;
    (void)error;
    bool by_site = request->by != NULL && string_equal(request->by, "site");
    AUTO_STACKS stacks = stacks_load(request->snapshots.items, by_site);
    vec_each (sample, &stacks.samples) {
        if (sample->measure.size <= 0)
            continue;
        for (size_t i = sample->depth; i-- > 0;) {
            struct stack_frame frame = stacks_frame(&stacks, stacks.links.items[sample->first + i]);
            write_name(intern_text(&stacks.strings, frame.short_name), out);
            fputc(i > 0 ? ';' : ' ', out);
        }
        fprintf(out, "%" PRId64 "\n", sample->measure.size);
    }
    return true;
}
