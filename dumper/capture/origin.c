#include "dumper/capture/origin.h"

#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "dumper/process/peek.h"

#define MAX_JSON_BYTES (16 * MIB)

void origin_describe_process(struct origin *origin, const struct process *process,
                             const vec_residency *residency, const char *trigger)
{
    origin_free(origin);
    origin->pid = process->pid;
    origin->parent = process->status.parent;
    text_append_escaped(&origin->trigger, trigger, strlen(trigger));
    origin->rss = process->status.rss;
    origin->pss = origin->private_bytes = 0;
    vec_each (mapping, residency) {
        origin->pss += mapping->proportional;
        origin->private_bytes += mapping->resident - MIN(mapping->resident, mapping->shared);
    }
    origin->swap = process->status.swap;
    AUTO_TEXT boot = {0};
    file_read_text(&boot, "/proc/sys/kernel/random/boot_id");
    text_printf(&origin->key, "%.8s-%d-%" PRIu64, text_string(&boot), process->pid,
                process->status.start_ticks);
    char link[32];
    char path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", process->reader);
    ssize_t length = readlink(link, path, sizeof path);
    text_append_escaped(&origin->executable, path, (size_t)MAX(length, 0));
    process_command(process->reader, false, &origin->name);
    peek_command(process, &origin->command);
    residency_format(residency, &origin->residency);
}

void origin_format(const struct origin *origin, struct text *json)
{
    const struct capture_figures *figures = &origin->figures;
    json_t *object = json_pack(
        "{ss si ss ss ss ss sI sI sf sf sf si sI sI sI sI sb si ss sI sI}", "residency",
        text_string(&origin->residency), "pid", origin->pid, "key", text_string(&origin->key),
        "executable", text_string(&origin->executable), "name", text_string(&origin->name),
        "command", text_string(&origin->command), "rss", (json_int_t)origin->rss, "swap",
        (json_int_t)origin->swap, "time", figures->time, "pause", figures->pause, "total_pause",
        figures->total_pause, "stops", (int)figures->stops, "copied", (json_int_t)figures->copied,
        "unreadable", (json_int_t)figures->unreadable, "omitted_swapped",
        (json_int_t)figures->omitted.swapped, "omitted_scattered",
        (json_int_t)figures->omitted.scattered, "still", origin->was_still, "parent",
        origin->parent, "trigger", text_string(&origin->trigger), "pss", (json_int_t)origin->pss,
        "private", (json_int_t)origin->private_bytes);
    char *dumped = json_dumps(object, JSON_COMPACT);
    if (dumped == NULL)
        memory_exhausted();
    text_append(json, dumped);
    free(dumped);
    json_decref(object);
}

bool origin_parse(struct origin *origin, const char *json, size_t length)
{
    struct capture_figures *figures = &origin->figures;
    struct text *texts[] = {&origin->key,     &origin->executable, &origin->name,
                            &origin->command, &origin->residency,  &origin->trigger};
    uint64_t *sizes[] = {&origin->rss,
                         &origin->swap,
                         &figures->copied,
                         &figures->unreadable,
                         &figures->omitted.swapped,
                         &figures->omitted.scattered,
                         &origin->pss,
                         &origin->private_bytes};
    /* Version 1.0 wrote none of those that are optional. */
    const char *strings[COUNT_OF(texts)] = {[5] = ""};
    json_int_t numbers[COUNT_OF(sizes)] = {0};
    int stops = 0;
    int was_still = 0;
    json_t *object = length <= MAX_JSON_BYTES ? json_loadb(json, length, 0, NULL) : NULL;
    bool ok = json_unpack(
                  object, "{ss si ss ss ss ss sI sI sf sf sf si sI sI s?I s?I s?b s?i s?s s?I s?I}",
                  "residency", &strings[4], "pid", &origin->pid, "key", &strings[0], "executable",
                  &strings[1], "name", &strings[2], "command", &strings[3], "rss", &numbers[0],
                  "swap", &numbers[1], "time", &figures->time, "pause", &figures->pause,
                  "total_pause", &figures->total_pause, "stops", &stops, "copied", &numbers[2],
                  "unreadable", &numbers[3], "omitted_swapped", &numbers[4], "omitted_scattered",
                  &numbers[5], "still", &was_still, "parent", &origin->parent, "trigger",
                  &strings[5], "pss", &numbers[6], "private", &numbers[7]) == 0;
    for (size_t i = 0; ok && i < COUNT_OF(texts); i++)
        text_append_escaped(texts[i], strings[i], strlen(strings[i]));
    for (size_t i = 0; ok && i < COUNT_OF(sizes); i++)
        *sizes[i] = (uint64_t)MAX(numbers[i], 0);
    origin->was_still = was_still;
    figures->stops = (uint32_t)MAX(stops, 0);
    json_decref(object);
    return ok;
}

void origin_free(struct origin *origin)
{
    text_free(&origin->key);
    text_free(&origin->executable);
    text_free(&origin->name);
    text_free(&origin->command);
    text_free(&origin->residency);
    text_free(&origin->trigger);
}
