#include "analyzer/analysis/objects/churn.h"

#include <pthread.h>
#include <string.h>

#include "schema/read/objects.h"
#include "schema/read/scan.h"

/* Each part of the later snapshot is merged with the earlier one's objects at the same addresses.
 */
struct comparison {
    const struct type_names *earlier;
    const struct type_names *later;
    struct scanner *earlier_scanner;
    struct scanner *later_scanner;
    uint32_t *earlier_starts; /* by part, and one more */
    pthread_mutex_t lock;     /* of `by_type` */
    struct churn *by_type;
};

/* What one part adds. It has few of a program's types. */
struct subtotals {
    uint32_t *places; /* by type: one more than its place in the lists, or 0 */
    vec_u32 types;
    vec_churn sums;
};

static inline struct churn *subtotal_of(struct subtotals *subtotals, uint32_t type)
{
    if (subtotals->places[type] == 0) {
        vec_push(&subtotals->types, type);
        vec_push(&subtotals->sums, (struct churn){0});
        subtotals->places[type] = (uint32_t)subtotals->sums.count;
    }
    return &subtotals->sums.items[subtotals->places[type] - 1];
}

/* Some of one snapshot's objects, in address order. */
struct stream {
    const struct type_names *types;
    struct scanner *scanner;
    struct scan *scan;
    struct scanned_object object; /* its address is UINT64_MAX at the end */
    uint32_t type;                /* NONE at the end */
};

static inline void advance(struct stream *stream)
{
    bool more = scan_next_plain_object(stream->scan, &stream->object);
    stream->type = more ? map_get(&stream->types->by_id, (uint64_t)stream->object.type) : NONE;
    if (stream->type != NONE)
        return;
    if (more)
        scanner_damaged(stream->scanner, TYPE_IS_MISSING);
    stream->object.address = UINT64_MAX;
}

static void merge_streams(struct stream *then, struct stream *now, struct subtotals *subtotals)
{
    advance(then);
    advance(now);
    while (then->type != NONE || now->type != NONE) {
        bool same = then->object.address == now->object.address && then->type == now->type;
        if (!same && then->type != NONE && then->object.address <= now->object.address) {
            struct churn *churn = subtotal_of(subtotals, then->type);
            churn->freed_count++;
            churn->freed_size += then->object.size;
            advance(then);
            continue;
        }
        struct churn *churn = subtotal_of(subtotals, now->type);
        int generation = object_generation(now->object.flags);
        churn->count++;
        if (generation >= 0 && generation < CHURN_GENERATIONS)
            churn->in_generation[generation]++;
        if (same) {
            advance(then);
        } else {
            churn->new_count++;
            churn->new_size += now->object.size;
        }
        advance(now);
    }
}

static void add_churn(struct churn *sum, const struct churn *more)
{
    sum->new_count += more->new_count;
    sum->freed_count += more->freed_count;
    sum->new_size += more->new_size;
    sum->freed_size += more->freed_size;
    sum->count += more->count;
    for (size_t i = 0; i < CHURN_GENERATIONS; i++)
        sum->in_generation[i] += more->in_generation[i];
}

static void compare_part(void *context, size_t part)
{
    struct comparison *comparison = context;
    const uint32_t *starts = comparison->earlier_starts;
    AUTO_SCAN earlier = scan_objects(comparison->earlier_scanner,
                                     (struct scan_part){starts[part], starts[part + 1]});
    AUTO_SCAN later = scan_objects(comparison->later_scanner,
                                   scan_part(comparison->later->snapshot, (uint32_t)part));
    struct stream then = {comparison->earlier, comparison->earlier_scanner, .scan = earlier};
    struct stream now = {comparison->later, comparison->later_scanner, .scan = later};
    AUTO_FREE uint32_t *places = NEW_ARRAY(NULL, uint32_t, intern_count(comparison->later->names));
    struct subtotals subtotals = {.places = places};
    merge_streams(&then, &now, &subtotals);

    pthread_mutex_lock(&comparison->lock);
    for (size_t i = 0; i < subtotals.sums.count; i++)
        add_churn(&comparison->by_type[subtotals.types.items[i]], &subtotals.sums.items[i]);
    pthread_mutex_unlock(&comparison->lock);
    vec_free(&subtotals.types);
    vec_free(&subtotals.sums);
}

/* The caller frees the array. */
static uint32_t *find_starts(struct snapshot *earlier, struct snapshot *later)
{
    uint32_t count = scan_part_count(later);
    uint32_t *starts = NEW_ARRAY(NULL, uint32_t, (size_t)count + 1);
    for (uint32_t part = 1; part < count; part++) {
        uint64_t address = snapshot_object(later, scan_part(later, part).first).address;
        uint32_t start = snapshot_object_from(earlier, address);
        starts[part] = MAX(start, starts[part - 1]);
    }
    starts[count] = earlier->object_count;
    return starts;
}

static void compare_objects(const struct type_names *earlier, const struct type_names *later,
                            struct churn *by_type)
{
    AUTO_FREE uint32_t *starts = find_starts(earlier->snapshot, later->snapshot);
    struct comparison comparison = {
        .earlier = earlier,
        .later = later,
        .earlier_scanner = scanner_open(earlier->snapshot),
        .later_scanner = scanner_open(later->snapshot),
        .earlier_starts = starts,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .by_type = by_type,
    };
    scanner_run(comparison.later_scanner, comparison.earlier_scanner, compare_part, &comparison);
    scanner_close(comparison.earlier_scanner);
    scanner_close(comparison.later_scanner);
}

static int64_t turnover(const struct churn *churn)
{
    return churn->new_count + churn->freed_count;
}

static int compare_churn(const void *first, const void *second)
{
    const struct churn *a = first;
    const struct churn *b = second;
    return turnover(a) != turnover(b) ? COMPARE(turnover(b), turnover(a))
                                      : strcmp(a->type, b->type);
}

vec_churn churn_count(struct snapshot *earlier, struct snapshot *later, struct intern_table *names)
{
    AUTO_TYPE_NAMES old_types = type_names_load(earlier, names);
    AUTO_TYPE_NAMES new_types = type_names_load(later, names);
    uint32_t count = intern_count(names);
    vec_churn by_type = {NEW_ARRAY(NULL, struct churn, count), count, count, NULL};
    for (uint32_t i = 0; i < count; i++)
        by_type.items[i].type = intern_text(names, i);
    compare_objects(&old_types, &new_types, by_type.items);
    vec_sort(&by_type, compare_churn);
    while (by_type.count > 0 && turnover(vec_last(&by_type)) == 0)
        by_type.count--;
    return by_type;
}
