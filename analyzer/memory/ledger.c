#include "analyzer/memory/ledger.h"

#include "common/format.h"

/* Every process has some megabytes of code and slack, and they move a little all the time. */
#define LEAST_OUTSIDE (16 * (int64_t)MIB)
#define LEAST_FILES (128 * (int64_t)MIB)
#define LEAST_GROWTH (4 * (int64_t)MIB)

static const struct category categories[] = {
    {"objects", "Python objects and their buffers", NULL},
    {"pymalloc_other", "small blocks in other use",
     "An extension may be leaking what it gets from PyMem_Malloc."},
    {"pymalloc_free", "free, but held by Python's allocator",
     "It is not a leak: a few survivors pin it. Avoid the burst, or run it in a subprocess."},
    {"malloc_other", "C memory in other use",
     "No object is known to own it: a C library may be leaking. heaptrack can trace malloc."},
    {"malloc_free", "free, but held by malloc",
     "It is not a leak: call malloc_trim(0), or set MALLOC_ARENA_MAX=2 and "
     "MALLOC_TRIM_THRESHOLD_."},
    {"other_malloc", "another malloc's, in use or free", "Ask that allocator for its statistics."},
    {"tracemalloc", "its tables of where blocks were allocated", "tracemalloc.stop() frees them."},
    {"stacks", "threads' stacks", "Use fewer threads, or recurse less deeply."},
    {"files", "programs, libraries, mapped files and shared memory",
     "The kernel can drop the pages of files that haven't been changed."},
    {"anonymous", "other mappings",
     "A library maps memory itself, or has an allocator of its own, as Arrow does."},
    {"unexplained", "could not be read or understood", NULL},
};

const struct category *ledger_category(const char *name)
{
    static const struct category unknown = {"", "", NULL};
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (string_equal(categories[i].name, name))
            return &categories[i];
    return &unknown;
}

static int64_t bytes_in(struct snapshot *snapshot, const char *category)
{
    if (snapshot == NULL)
        return 0;
    AUTO_QUERY query =
        query_with_text(snapshot, "SELECT bytes FROM memory WHERE category = ?1", category);
    return query_next(&query) ? query_amount(&query, 0) : 0;
}

/* The category that has the most, if most of the memory or growth is outside objects; or NULL. */
static const struct category *find_outside(struct snapshot *first, struct snapshot *last,
                                           int64_t *most)
{
    const struct category *largest = NULL;
    int64_t outside = 0;
    *most = first != NULL ? LEAST_GROWTH : LEAST_OUTSIDE;
    for (size_t i = 1; i < COUNT_OF(categories); i++) {
        int64_t bytes = bytes_in(last, categories[i].name) - bytes_in(first, categories[i].name);
        if (first == NULL && string_equal(categories[i].name, "files") && bytes < LEAST_FILES)
            continue;
        outside += bytes;
        if (bytes >= *most) {
            *most = bytes;
            largest = &categories[i];
        }
    }
    return outside > bytes_in(last, "objects") - bytes_in(first, "objects") ? largest : NULL;
}

static bool say(struct report *report, struct snapshot *first, struct snapshot *last)
{
    int64_t most;
    const struct category *largest = find_outside(first, last, &most);
    if (largest == NULL)
        return false;
    report_say(report, "Most of the %s is outside Python objects: %s is %s (%s).",
               first != NULL ? "growth" : "memory",
               (first != NULL ? format_bytes_delta(most) : format_bytes(most)).text, largest->name,
               largest->meaning);
    int64_t native =
        snapshot_fact(last, "native") - (first != NULL ? snapshot_fact(first, "native") : 0);
    if (string_equal(largest->name, "malloc_other") && native > most / 2)
        report_say(
            report,
            "%s is inferred to belong to objects, and counts in their holders as native bytes.",
            format_bytes(native).text);
    else if (largest->remedy != NULL)
        report_say(report, "%s", largest->remedy);
    report_extra(report, "outside_objects",
                 json_pack("{ss sI}", "category", largest->name, "bytes", (json_int_t)most));
    return true;
}

void ledger_say_remedy(struct report *report, struct snapshot *snapshot)
{
    say(report, NULL, snapshot);
}

void ledger_say_outside(struct report *report, struct snapshot *first, struct snapshot *last)
{
    if (say(report, first, last)) {
        report_say(report, "'pyheapq memory' accounts for all of it.");
        report_break(report);
    }
}
