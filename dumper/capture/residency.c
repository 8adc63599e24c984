#include "dumper/capture/residency.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static void append(const struct residency *entry, struct text *figures)
{
    if (entry->resident > 0)
        text_printf(figures, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " ", entry->start,
                    entry->resident, entry->anonymous, entry->shared);
}

void residency_read(const struct process *process, struct text *figures)
{
    AUTO_TEXT smaps = {0};
    file_read_text(&smaps, "/proc/%d/smaps", process->reader);
    struct residency entry = {0};
    char *rest = smaps.bytes.items;
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
        if (!isupper((unsigned char)line[0])) {
            append(&entry, figures);
            entry = (struct residency){.start = strtoull(line, NULL, 16)};
        }
        entry.resident += proc_field(line, "Rss:", 10) * KIB;
        entry.anonymous += proc_field(line, "Anonymous:", 10) * KIB;
        entry.shared +=
            (proc_field(line, "Shared_Clean:", 10) + proc_field(line, "Shared_Dirty:", 10)) * KIB;
    }
}

void residency_parse(const char *figures, vec_residency *list)
{
    const uint64_t most = (uint64_t)1 << 44;
    for (const char *at = figures;;) {
        uint64_t numbers[4];
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            char *end;
            numbers[i] = strtoull(at, &end, 10);
            if (end == at)
                return;
            at = end;
        }
        uint64_t resident = MIN(numbers[1], most);
        vec_push(list, (struct residency){numbers[0], resident, MIN(numbers[2], resident),
                                          MIN(numbers[3], resident)});
    }
}
