#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/memory/ledger.h"
#include "common/format.h"

/* Without --limit, a reader gets this many rows of each detail, and only of those that matter. */
enum {
    DETAIL_ROWS = 5,
    LEAST_SHARE = 50,
};

/* A table of details, whose columns are those of its query. */
struct breakdown {
    const char *key;
    const char *title;
    const char *categories[2]; /* those that it explains */
    const char *sql;
    struct column columns[8];
};

static const struct breakdown breakdowns[] = {
    {"survivors",
     "Objects that keep nearly empty arenas from being freed:",
     {"pymalloc_free"},
     "SELECT sum(s.pinned), sum(s.count), sum(s.size), t.name, h.path FROM survivor AS s "
     "LEFT JOIN holder AS h ON h.id = s.holder LEFT JOIN type AS t ON t.id = s.type "
     "GROUP BY h.path, t.name ORDER BY 1 DESC",
     {{"pinned", "PINNED", UNIT_BYTES, false},
      {"count", "COUNT", UNIT_COUNT, false},
      {"size", "SIZE", UNIT_BYTES, false},
      {"type", "TYPE", UNIT_PLAIN, false},
      {"holder", "HOLDER", UNIT_PLAIN, false}}},
    {"size_classes",
     "Pools of small blocks that are in use, those with the most room first:",
     {"pymalloc_free"},
     "SELECT block_size, pools, used, capacity, (capacity - used) * block_size, "
     "100 * used / max(capacity, 1) FROM size_class ORDER BY 5 DESC",
     {{"block_size", "BLOCK", UNIT_BYTES, false},
      {"pools", "POOLS", UNIT_COUNT, false},
      {"used", "IN USE", UNIT_COUNT, false},
      {"capacity", "CAPACITY", UNIT_COUNT, false},
      {"free", "FREE", UNIT_BYTES, false},
      {"occupancy_percent", "% FULL", UNIT_COUNT, false}}},
    {"native_owners",
     "C memory that is inferred to be objects', by type:",
     {"malloc_other", "pymalloc_other"},
     "SELECT native, count, name FROM total WHERE grouping = 'type' AND native > 0 ORDER BY 1 DESC",
     {{"native", "NATIVE", UNIT_BYTES, false},
      {"count", "COUNT", UNIT_COUNT, false},
      {"type", "TYPE", UNIT_PLAIN, false}}},
    {"native_blocks",
     "malloc's blocks that are no object's, by size:",
     {"malloc_other"},
     "SELECT bytes, count, least_size, 2 * least_size FROM native_block ORDER BY 1 DESC",
     {{"bytes", "BYTES", UNIT_BYTES, false},
      {"count", "BLOCKS", UNIT_COUNT, false},
      {"least_size", "FROM", UNIT_BYTES, false},
      {"below_size", "BELOW", UNIT_BYTES, false}}},
    {"files",
     "Mapped files:",
     {"files"},
     "SELECT bytes, name FROM memory_detail WHERE category = 'files' ORDER BY 1 DESC",
     {{"bytes", "RESIDENT", UNIT_BYTES, false}, {"name", "FILE", UNIT_PLAIN, false}}},
    {"mappings",
     "Other mappings:",
     {"anonymous", "unexplained"},
     "SELECT bytes, category, name FROM memory_detail WHERE category != 'files' ORDER BY 1 DESC",
     {{"bytes", "RESIDENT", UNIT_BYTES, false},
      {"category", "CATEGORY", UNIT_PLAIN, false},
      {"name", "MAPPING", UNIT_PLAIN, false}}},
};

static int64_t sum_of(struct snapshot *snapshot, const char *category)
{
    AUTO_QUERY query = query_with_text(
        snapshot, "SELECT sum(bytes) FROM memory WHERE category = ?1 OR ?1 = ''", category);
    return query_next(&query) ? query_amount(&query, 0) : 0;
}

static void list_categories(struct report *report, struct snapshot *snapshot, int64_t total)
{
    static const struct column columns[] = {
        {"category", "CATEGORY", UNIT_PLAIN, false},
        {"bytes", "RESIDENT", UNIT_BYTES, false},
        {NULL, "SHARE", UNIT_COUNT, false},
        {"swap", "SWAP", UNIT_BYTES, true},
        {"shared", "SHARED", UNIT_BYTES, true},
        {NULL, "WHAT", UNIT_PLAIN, false},
        {0},
    };
    struct section *section = report_section(report, "rows", columns);
    AUTO_QUERY query = query_open(snapshot, "SELECT category, bytes, swap, shared FROM memory");
    while (query_next(&query)) {
        const char *name = query_text(&query, 0);
        cell_text(section, name);
        cell_integer(section, query_amount(&query, 1));
        cell_text(section, format_share(query_amount(&query, 1), total).text);
        cell_integer(section, query_amount(&query, 2));
        cell_integer(section, query_amount(&query, 3));
        if (string_equal(name, "other_malloc"))
            cell_printf(section, "%s: %s", snapshot_fact_text(snapshot, "malloc"),
                        ledger_category(name)->meaning);
        else
            cell_text(section, ledger_category(name)->meaning);
    }
}

static void list_breakdown(struct request *request, struct report *report,
                           const struct breakdown *breakdown, int64_t total)
{
    struct snapshot *snapshot = request->snapshots.items;
    int64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(breakdown->categories) && breakdown->categories[i] != NULL; i++)
        bytes += sum_of(snapshot, breakdown->categories[i]);
    bool brief = report->for_readers && !request->limit_given;
    AUTO_QUERY query = query_open(snapshot, breakdown->sql);
    bool has_row = query_next(&query);
    if (brief && (bytes < MAX(total / LEAST_SHARE, (int64_t)MIB) || !has_row))
        return;
    report_break(report);
    report_say(report, "%s", breakdown->title);
    struct section *section = report_section(report, breakdown->key, breakdown->columns);
    for (; has_row; has_row = query_next(&query))
        if (section_has_room(section, brief ? DETAIL_ROWS : request->limit))
            for (int column = 0; breakdown->columns[column].key != NULL; column++)
                cell_from_sql(section, query.statement, column);
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    int64_t total = sum_of(snapshot, "");
    if (snapshot_has_fact(snapshot, "rss"))
        report_say(report, "RSS %s.", format_bytes(total).text);
    else
        report_warn(report, "this core file doesn't say what was resident, so the ledger is "
                            "partial: it has only the anonymous pages that aren't all zeros");
    report_extra(report, "rss", json_integer(total));
    report_extra(report, "malloc", nested_text(snapshot_fact_text(snapshot, "malloc")));
    report_break(report);
    list_categories(report, snapshot, total);
    report_break(report);
    ledger_say_remedy(report, snapshot);
    for (size_t i = 0; i < COUNT_OF(breakdowns); i++)
        list_breakdown(request, report, &breakdowns[i], total);
    return true;
}

const struct command command_memory = {
    .name = "memory",
    .usage = "SNAPSHOT",
    .purpose = "where every resident byte is, in objects or not",
    .help = "The categories add up to RSS. Below them are the details of the large ones;\n"
            "with --limit, of all.\n\n"
            "Examples:\n"
            "  pyheapq memory heap.db\n"
            "  pyheapq memory heap.db -n 0\n",
    .snapshots = {1, 1},
    .run = run,
};
