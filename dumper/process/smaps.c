#include "dumper/process/smaps.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void take_figure(struct residency *entry, const char *line)
{
    const struct {
        const char *name;
        uint64_t *sum;
    } figures[] = {
        {"Rss:", &entry->resident},        {"Pss:", &entry->proportional},
        {"Anonymous:", &entry->anonymous}, {"Shared_Clean:", &entry->shared},
        {"Shared_Dirty:", &entry->shared}, {"Private_Dirty:", &entry->private_dirty},
        {"Swap:", &entry->swapped},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (line[0] == figures[i].name[0] && string_starts_with(line, figures[i].name))
            *figures[i].sum += proc_field(line, figures[i].name, 10) * KIB;
    if (string_starts_with(line, "VmFlags:"))
        entry->mergeable = strstr(line, " mg") != NULL;
}

/* A line at a time: the whole is a kilobyte for each mapping. */
void smaps_read(const struct process *process, vec_residency *list)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/smaps", process->reader);
    list->count = 0;
    FILE *smaps = fopen(path, "re");
    if (smaps == NULL)
        return;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, smaps) > 0;) {
        if (!isupper((unsigned char)line[0])) {
            char *dash;
            uint64_t start = strtoull(line, &dash, 16);
            /* A running process can change its mappings between two reads of the file. */
            while (list->count > 0 && vec_last(list)->end > start)
                list->count--;
            vec_push(list, (struct residency){start, .end = strtoull(dash + 1, NULL, 16)});
        } else if (list->count > 0) {
            take_figure(vec_last(list), line);
        }
    }
    free(line);
    fclose(smaps);
}
