#include <inttypes.h>

#include "analyzer/export/export.h"
#include "analyzer/export/profile.h"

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

bool export_folded(const struct export_order *order, FILE *out, struct error *error)
{
    (void)error;
    bool by_site = order->by != NULL && string_equal(order->by, "site");
    AUTO_PROFILE profile = profile_load(order->snapshot, by_site);
    vec_each (sample, &profile.samples) {
        int64_t bytes = order->native ? measure_weight(&sample->measure) : sample->measure.size;
        if (bytes <= 0)
            continue;
        for (size_t i = sample->depth; i-- > 0;) {
            struct profile_frame frame =
                profile_frame(&profile, profile.links.items[sample->first + i]);
            write_name(intern_text(&profile.strings, frame.short_name), out);
            fputc(i > 0 ? ';' : ' ', out);
        }
        fprintf(out, "%" PRId64 "\n", bytes);
    }
    return true;
}
