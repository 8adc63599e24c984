#include "dumper/cli/announce.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/analysis/holders/trends.h"
#include "common/format.h"
#include "dumper/schedule/shelf.h"

static void print_json(const char *path, const struct dump_result *result, const char *trigger)
{
    json_t *object =
        json_pack("{s:i, s:s, s:i, s:I, s:I, s:I, s:f, s:f, s:s?, s:s?}", "format", 1, "file", path,
                  "pid", (int)result->pid, "objects", (json_int_t)result->objects, "size",
                  (json_int_t)result->size, "file_size", (json_int_t)result->file_size,
                  "pause_seconds", result->pause, "seconds", result->seconds, "partial",
                  text_length(&result->partial) > 0 ? text_string(&result->partial) : NULL,
                  "trigger", trigger);
    if (object == NULL)
        memory_exhausted();
    json_dumpf(object, stdout, JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(object);
}

static void print_effort(const struct dump_result *result)
{
    fprintf(stderr, "up to %u worker%s", result->workers, plural(result->workers));
    if (result->stops > 0)
        fprintf(stderr, "; %u pause%s; %s copied", result->stops, plural(result->stops),
                format_bytes((int64_t)result->copied).text);
    if (result->bulk > 0)
        fprintf(stderr, ", and %s of bulk data left out", format_bytes((int64_t)result->bulk).text);
    fputc('\n', stderr);
    if (result->spilled > 0)
        fprintf(stderr, "%s of working data went to disk, for want of memory\n",
                format_bytes((int64_t)result->spilled).text);
}

void announce_snapshot(const struct options *options, struct announcement announcement)
{
    const struct dump_result *result = announcement.result;
    AUTO_TEXT file = {0};
    text_append_escaped(&file, announcement.path, strlen(announcement.path));
    fputs(text_string(&result->notes), stderr);
    if (options->verbose)
        print_effort(result);
    fputs(announcement.hint, stderr);
    if (text_length(&result->partial) > 0)
        fprintf(stderr, "pyheapdump: warning: the snapshot is partial. %s\n",
                text_string(&result->partial));
    if (options->dump.capture_only && !options_need_supervisor(options))
        fprintf(stderr, "pyheapdump: warning: %s holds all values, passwords and keys included\n",
                text_string(&file));
    if (options->json) {
        print_json(text_string(&file), result, announcement.trigger);
    } else if (!options->quiet) {
        if (options->command != NULL || plan_has_triggers(&options->plan))
            printf("pyheapdump: %s: ", announcement.trigger);
        if (!options->dump.capture_only)
            printf("%s objects, ", format_count((int64_t)result->objects).text);
        printf("%s%s; ", format_bytes((int64_t)result->size).text,
               options->dump.capture_only ? " copied" : "");
        if (result->pause > 0)
            printf("paused %s, ", format_duration(result->pause).text);
        printf("took %s; wrote %s (%s).%s%s\n", format_duration(result->seconds).text,
               text_string(&file), format_bytes((int64_t)result->file_size).text,
               *announcement.next != '\0' ? " Next: " : "", announcement.next);
    }
    fflush(stdout);
}

void announce_step_for_file(const struct options *options, const char *path, struct text *next)
{
    text_append(next, options->dump.capture_only ? "pyheapdump --core" : "pyheapq suspects");
    text_append_argument(next, path);
    text_append(next, options->dump.capture_only ? " heap.db" : "");
}

void announce_step_for_series(const struct options *options, pid_t pid, struct text *next)
{
    const struct plan *plan = &options->plan;
    uint64_t files = plan->keep != 0 ? MIN(plan->count, plan->keep) : plan->count;
    text_append(next, files >= TRENDS_LEAST_SNAPSHOTS ? "pyheapq trend"
                      : plan->children                ? "pyheapq processes"
                      : files == 2                    ? "pyheapq diff"
                                                      : "pyheapq suspects");
    text_append_argument(next, options->output);
    if (!plan->children && files >= TRENDS_LEAST_SNAPSHOTS) {
        text_append(next, "/");
        shelf_append_pattern(pid, next);
    }
}
