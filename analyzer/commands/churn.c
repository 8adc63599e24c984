/* Both snapshots are read in address order and merged. An object counts as the same if its address
 * and its type are. */
#include <string.h>

#include "analyzer/heap/object.h"
#include "analyzer/heap/types.h"
#include "analyzer/series.h"
#include "common/format.h"

enum {
    GENERATIONS = 3
};

struct churn {
    const char *type;
    int64_t new_count;
    int64_t freed_count;
    int64_t new_size;
    int64_t freed_size;
    int64_t count;                      /* in the later snapshot */
    int64_t in_generation[GENERATIONS]; /* likewise */
};

struct cursor {
    const struct type_names *types;
    struct query query;
    uint64_t address; /* UINT64_MAX at the end */
    uint32_t type;
};

static void advance(struct cursor *cursor)
{
    bool more = query_next(&cursor->query);
    cursor->address = more ? (uint64_t)query_integer(&cursor->query, 0) : UINT64_MAX;
    cursor->type = more ? type_names_read(cursor->types, &cursor->query, 1) : NONE;
}

static struct cursor start(const struct type_names *types)
{
    struct cursor cursor = {
        .types = types,
        .query = query_open(types->snapshot,
                            "SELECT address, type, size, flags FROM object ORDER BY id"),
    };
    advance(&cursor);
    return cursor;
}

static void compare_objects(const struct type_names *earlier, const struct type_names *later,
                            struct churn *by_type)
{
    struct cursor then = start(earlier);
    struct cursor now = start(later);
    while (then.type != NONE || now.type != NONE) {
        bool same = then.address == now.address && then.type == now.type;
        if (!same && then.type != NONE && then.address <= now.address) {
            by_type[then.type].freed_count++;
            by_type[then.type].freed_size += query_amount(&then.query, 2);
            advance(&then);
            continue;
        }
        struct churn *churn = &by_type[now.type];
        int generation = object_generation((unsigned)query_integer(&now.query, 3));
        churn->count++;
        if (generation >= 0 && generation < GENERATIONS)
            churn->in_generation[generation]++;
        if (same) {
            advance(&then);
        } else {
            churn->new_count++;
            churn->new_size += query_amount(&now.query, 2);
        }
        advance(&now);
    }
    query_close(&then.query);
    query_close(&now.query);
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

static void add_row(struct section *section, struct snapshot *later, const struct churn *churn)
{
    static const char *const collections[] = {"gc_collections0", "gc_collections1",
                                              "gc_collections2"};
    cell_integer(section, snapshot_fact(later, "gc_epoch"));
    cell_real(section, series_time(later));
    cell_text(section, format_time(series_time(later)).text);
    cell_integer(section, churn->new_count);
    cell_integer(section, churn->freed_count);
    cell_integer(section, churn->new_size);
    cell_integer(section, churn->freed_size);
    cell_integer(section, churn->count);
    for (size_t i = 0; i < GENERATIONS; i++)
        cell_integer(section, churn->in_generation[i]);
    for (size_t i = 0; i < GENERATIONS; i++)
        cell_integer(section, snapshot_fact(later, collections[i]));
    cell_text(section, churn->type);
}

static void add_interval(struct section *section, struct snapshot *earlier, struct snapshot *later,
                         size_t limit)
{
    AUTO_NAMES names = {0};
    AUTO_TYPE_NAMES old_types = type_names_load(earlier, &names);
    AUTO_TYPE_NAMES new_types = type_names_load(later, &names);
    uint32_t count = intern_count(&names);
    AUTO_FREE struct churn *by_type = NEW_ARRAY(NULL, struct churn, count);
    for (uint32_t i = 0; i < count; i++)
        by_type[i].type = intern_text(&names, i);
    compare_objects(&old_types, &new_types, by_type);
    qsort(by_type, count, sizeof *by_type, compare_churn);
    for (uint32_t i = 0; i < count && turnover(&by_type[i]) > 0; i++) {
        if (i < limit)
            add_row(section, later, &by_type[i]);
        else
            section->omitted++;
    }
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {"gc_epoch", "GC EPOCH", UNIT_COUNT, false},  {"time", NULL, UNIT_PLAIN, false},
        {"utc", "TIME", UNIT_PLAIN, false},           {"num_new", "NEW", UNIT_COUNT, false},
        {"num_freed", "FREED", UNIT_COUNT, false},    {"size_new", NULL, UNIT_BYTES, false},
        {"size_freed", NULL, UNIT_BYTES, false},      {"count", "NOW", UNIT_COUNT, false},
        {"gen0", "GEN 0", UNIT_COUNT, false},         {"gen1", "GEN 1", UNIT_COUNT, false},
        {"gen2", "GEN 2", UNIT_COUNT, false},         {"gc_collections0", NULL, UNIT_COUNT, false},
        {"gc_collections1", NULL, UNIT_COUNT, false}, {"gc_collections2", NULL, UNIT_COUNT, false},
        {"type", "TYPE", UNIT_PLAIN, false},          {0},
    };
    (void)error;
    series_sort(request);
    series_check(request, report);
    struct section *section = report_section(report, "rows", columns);
    for (size_t i = 1; i < request->snapshots.count; i++)
        add_interval(section, &request->snapshots.items[i - 1], &request->snapshots.items[i],
                     request->limit);
    if (section_row_count(section) == 0)
        report_say(report, "No object was seen to come or go.");
    report_say(report,
               "These are lower bounds: an object is missed if it came and went between two");
    report_say(report, "snapshots, or took over the address of another of its type.");
    report_extra(report, "lower_bounds", json_true());
    return true;
}

const struct command command_churn = {
    .name = "churn",
    .usage = "(SNAPSHOT SNAPSHOT... | DIRECTORY)",
    .purpose = "how many objects of each type came and went",
    .help = "Each snapshot is compared with the one before, and the limit is for each such\n"
            "pair. Addresses get reused, so the counts are lower bounds.\n\n"
            "Examples:\n"
            "  pyheapq churn before.db after.db\n"
            "  pyheapq churn series/ -n 0 --csv > churn.csv\n",
    .snapshots = {2, UNLIMITED},
    .run = run,
};
