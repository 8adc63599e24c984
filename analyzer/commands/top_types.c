#include "analyzer/command.h"
#include "common/format.h"

/* clang-format off */
#define TOTAL_COLUMNS                                                                              \
    {"count", "COUNT", UNIT_COUNT, false},                                                         \
    {"size", "SIZE", UNIT_BYTES, false},                                                           \
    {NULL, "SHARE", UNIT_COUNT, false},                                                            \
    {"retained", "RETAINED", UNIT_BYTES, false},                                                   \
    {"native", "NATIVE", UNIT_BYTES, true}
/* clang-format on */

/* Every grouping has the key "type", so that one script can read them all. */
static const struct column *columns_for(const char *grouping)
{
    static const struct column by_type[] = {
        TOTAL_COLUMNS, {"type", "TYPE", UNIT_PLAIN, false}, {0}};
    static const struct column by_module[] = {TOTAL_COLUMNS,
                                              {"type", NULL, UNIT_PLAIN, false},
                                              {"module", "MODULE", UNIT_PLAIN, false},
                                              {0}};
    static const struct column by_generation[] = {TOTAL_COLUMNS,
                                                  {"type", NULL, UNIT_PLAIN, false},
                                                  {"generation", "GENERATION", UNIT_PLAIN, false},
                                                  {0}};
    if (string_equal(grouping, "type"))
        return by_type;
    return string_equal(grouping, "module") ? by_module : by_generation;
}

#define SELECT_TOTALS                                                                              \
    "SELECT count, size, retained, native, name FROM total WHERE grouping = ?1 AND count > 0 "

static const char *query_for(const char *sort)
{
    if (string_equal(sort, "count"))
        return SELECT_TOTALS "ORDER BY count DESC, name";
    if (string_equal(sort, "retained"))
        return SELECT_TOTALS "ORDER BY retained DESC, name";
    return SELECT_TOTALS "ORDER BY size DESC, name";
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    const char *grouping = request->by != NULL ? request->by : "type";
    int64_t heap = snapshot_fact(snapshot, "size");
    struct section *section = report_section(report, "rows", columns_for(grouping));
    AUTO_QUERY query = query_with_text(
        snapshot, query_for(request->sort != NULL ? request->sort : "size"), grouping);
    while (query_next(&query)) {
        if (!section_has_room(section, request->limit))
            continue;
        cell_integer(section, query_amount(&query, 0));
        cell_integer(section, query_amount(&query, 1));
        cell_text(section, format_share(query_amount(&query, 1), heap).text);
        cell_integer(section, query_amount(&query, 2));
        cell_integer(section, query_amount(&query, 3));
        cell_text(section, query_text(&query, 4));
        if (!string_equal(grouping, "type"))
            cell_text(section, query_text(&query, 4));
    }
    report_say(report, "In all: %s objects, %s.",
               format_count(snapshot_fact(snapshot, "objects")).text, format_bytes(heap).text);
    return true;
}

const struct command command_top_types = {
    .name = "top-types",
    .usage = "SNAPSHOT [--sort size|count|retained] [--by type|module|generation]",
    .purpose = "how many objects and bytes each type has",
    .help = "A type retains all that its instances do, with no byte twice.\n\n"
            "      --sort KEY     size (the default), count or retained\n"
            "      --by KEY       type (the default), the type's module, or generation\n\n"
            "Examples:\n"
            "  pyheapq top-types heap.db\n"
            "  pyheapq top-types heap.db --by module --sort retained -n 5\n",
    .snapshots = {1, 1},
    .options = OPTION_SORT | OPTION_BY,
    .sort_choices = "size|count|retained",
    .by_choices = "type|module|generation",
    .run = run,
};
