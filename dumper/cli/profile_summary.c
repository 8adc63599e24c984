#include "dumper/cli/profile_summary.h"

#include <inttypes.h>
#include <jansson.h>

#include "common/format.h"

#define TOP_TYPES 10
/* A program can make classes without end. */
#define MOST_TYPES 100000

typedef VEC(struct garbage_count) vec_garbage_count;

void profile_summary_add(struct profile_summary *summary, const struct collection *collection)
{
    summary->collections++;
    summary->seconds += collection->duration;
    summary->collected += collection->collected;
    summary->uncounted += !collection->has_types;
    summary->cut += collection->is_cut;
    if (collection->duration > summary->longest.duration)
        summary->longest = *collection;
    for (size_t i = 0; i < collection->count; i++) {
        const char *type = collection->counts[i].type;
        const bool has_room = summary->counts.count < MOST_TYPES ||
                              intern_find(&summary->types, type, strlen(type)) != NONE;
        const uint32_t id = intern_string(&summary->types, has_room ? type : "<others>");
        if (id == summary->counts.count)
            vec_push(&summary->counts, 0);
        summary->counts.items[id] += collection->counts[i].count;
    }
}

static vec_garbage_count find_top_types(const struct profile_summary *summary)
{
    vec_garbage_count top = {0};
    for (uint32_t id = 0; id < summary->counts.count; id++)
        vec_push(&top, (struct garbage_count){intern_text(&summary->types, id),
                                              summary->counts.items[id]});
    vec_sort(&top, garbage_count_compare);
    top.count = MIN(top.count, TOP_TYPES);
    return top;
}

static void warn(const struct profile_summary *summary, const struct profile_outcome *outcome)
{
    if (!outcome->has_types)
        fputs("pyheapdump: note: a free-threaded build's garbage can't be counted by type\n",
              stderr);
    else if (summary->uncounted > 0)
        fprintf(stderr,
                "pyheapdump: note: to keep to the budget, types were sampled: %s of the "
                "collections have none\n",
                format_count((int64_t)summary->uncounted).text);
    if (summary->cut > 0)
        fprintf(stderr,
                "pyheapdump: note: the count was cut short in %s collection%s, at %s objects or "
                "%d types; the rest is \"<not counted>\"\n",
                format_count((int64_t)summary->cut).text, plural((int64_t)summary->cut),
                format_count(MOST_WALKED).text, HIT_TYPES);
    if (outcome->missed > 0)
        fprintf(stderr,
                "pyheapdump: note: to keep to the budget, collections were sampled: %s are "
                "in no row and no total\n",
                format_count((int64_t)outcome->missed).text);
    if (outcome->has_others)
        fputs("pyheapdump: note: only the main interpreter's collector was followed\n", stderr);
}

static void print_json(const struct profile_summary *summary, const struct profile_outcome *outcome,
                       const vec_garbage_count *top, FILE *out)
{
    json_t *types = json_array();
    vec_each (count, top)
        json_array_append_new(types, json_pack("{ss sI}", "type", count->type, "num_freed",
                                               (json_int_t)count->count));
    json_t *object =
        json_pack("{si sf sI sf sf sI so sI sI sI sf}", "format", 1, "seconds", outcome->seconds,
                  "collections", (json_int_t)summary->collections, "total_seconds",
                  summary->seconds, "longest_seconds", summary->longest.duration, "collected",
                  (json_int_t)summary->collected, "types", types, "missed",
                  (json_int_t)outcome->missed, "without_types", (json_int_t)summary->uncounted,
                  "cut", (json_int_t)summary->cut, "cost_seconds", outcome->cost);
    if (object == NULL)
        memory_exhausted();
    json_dumpf(object, out, JSON_REAL_PRECISION(6));
    fputc('\n', out);
    json_decref(object);
}

static void print_text(const struct profile_summary *summary, const struct profile_outcome *outcome,
                       const vec_garbage_count *top, FILE *out)
{
    fprintf(out, "%s collection%s in %s", format_count((int64_t)summary->collections).text,
            plural((int64_t)summary->collections), format_duration(outcome->seconds).text);
    if (summary->collections == 0) {
        fputs(": the process made too few objects to need one, or has the collector off.\n", out);
        return;
    }
    fprintf(out, " took %s (%s of the time), and freed %s object%s.\n",
            format_duration(summary->seconds).text,
            format_share((int64_t)(summary->seconds * 1e6), (int64_t)(outcome->seconds * 1e6)).text,
            format_count((int64_t)summary->collected).text, plural((int64_t)summary->collected));
    fprintf(out, "The longest took %s: gc_epoch %" PRIu64 ", generation %u.\n",
            format_duration(summary->longest.duration).text, summary->longest.epoch,
            summary->longest.generation);
    if (top->count > 0)
        fprintf(out, "\n%13s  TYPE\n", "FREED");
    vec_each (count, top)
        fprintf(out, "%13s  %s\n", format_count((int64_t)count->count).text, count->type);
}

void profile_summary_print(const struct profile_summary *summary,
                           const struct profile_outcome *outcome, const struct options *options,
                           FILE *out)
{
    AUTO_VEC vec_garbage_count top = find_top_types(summary);
    warn(summary, outcome);
    if (options->json)
        print_json(summary, outcome, &top, out);
    else if (!options->quiet)
        print_text(summary, outcome, &top, out);
}

void profile_summary_free(struct profile_summary *summary)
{
    intern_free(&summary->types);
    vec_free(&summary->counts);
}
