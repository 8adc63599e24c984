#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"
#include "schema/read/types.h"

/* clang-format off */
#define TOTAL_COLUMNS                                                                              \
    {"count", "COUNT", UNIT_COUNT, false},                                                         \
    {"size", "SIZE", UNIT_BYTES, false},                                                           \
    {NULL, "SHARE", UNIT_COUNT, false},                                                            \
    {"retained", "RETAINED", UNIT_BYTES, false},                                                   \
    {"native", "NATIVE", UNIT_BYTES, true},                                                        \
    {NULL, "NATIVE RETAINED", UNIT_BYTES, true}
#define LAST_COLUMNS {"native_retained", NULL, UNIT_BYTES, false}, {0}
/* clang-format on */

/* Every grouping has the key "type", so that one script can read them all. */
static const struct column *columns_for(const char *grouping)
{
    static const struct column by_type[] = {
        TOTAL_COLUMNS, {"type", "TYPE", UNIT_PLAIN, false}, LAST_COLUMNS};
    static const struct column by_module[] = {TOTAL_COLUMNS,
                                              {"type", NULL, UNIT_PLAIN, false},
                                              {"module", "MODULE", UNIT_PLAIN, false},
                                              LAST_COLUMNS};
    static const struct column by_generation[] = {TOTAL_COLUMNS,
                                                  {"type", NULL, UNIT_PLAIN, false},
                                                  {"generation", "GENERATION", UNIT_PLAIN, false},
                                                  LAST_COLUMNS};
    if (string_equal(grouping, "type"))
        return by_type;
    return string_equal(grouping, "module") ? by_module : by_generation;
}

static enum total_order order_for(const char *sort)
{
    if (sort == NULL)
        return TOTALS_BY_WEIGHT;
    if (string_equal(sort, "total"))
        return TOTALS_BY_RETAINED_WEIGHT;
    if (string_equal(sort, "native"))
        return TOTALS_BY_NATIVE;
    if (string_equal(sort, "count"))
        return TOTALS_BY_COUNT;
    return string_equal(sort, "retained") ? TOTALS_BY_RETAINED : TOTALS_BY_SIZE;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    const char *grouping = request->by != NULL ? request->by : "type";
    int64_t heap = snapshot->facts.size;
    struct section *section = answer_section(answer, "rows", columns_for(grouping));
    AUTO_VEC vec_total_rows totals = snapshot_totals(snapshot, grouping, order_for(request->sort));
    int64_t native = 0;
    vec_each (total, &totals)
        native += total->native;
    bool has_retained = snapshot_has_resident_native(snapshot);
    vec_each (total, &totals) {
        if (total->count == 0 || !section_has_room(section, request->limit))
            continue;
        cell_integer(section, total->count);
        cell_integer(section, total->size);
        cell_text(section, format_share(total->size + total->native, heap + native).text);
        cell_integer(section, total->retained);
        cell_integer(section, total->native);
        cell_integer_if(section, has_retained, total->native_retained);
        cell_text(section, total->name);
        if (!string_equal(grouping, "type"))
            cell_text(section, total->name);
        cell_integer_if(section, has_retained, total->native_retained);
    }
    AUTO_TEXT all = {0};
    append_weight(&all, heap, native);
    answer_say(answer, "In all: %s objects, %s.", format_count(snapshot->facts.objects).text,
               text_string(&all));
    return true;
}

const struct command command_top_types = {
    .name = "top-types",
    .usage = "SNAPSHOT [--sort size|count|retained|native|total] [--by type|module|generation]",
    .purpose = "how many objects and bytes each type has",
    .help = "A type retains all that its instances do, with no byte twice. The order and\n"
            "the share are by size and native bytes together.\n\n"
            "      --sort KEY     size, count, retained or native alone; or total, for all\n"
            "                     that a type retains, with native bytes\n"
            "      --by KEY       type (the default), the type's module, or generation\n\n"
            "Examples:\n"
            "  pyheapq top-types heap.db\n"
            "  pyheapq top-types heap.db --by module --sort retained -n 5\n",
    .snapshots = {1, 1},
    .options = OPTION_SORT | OPTION_BY,
    .sort_choices = "size|count|retained|native|total",
    .by_choices = "type|module|generation",
    .takes_brief = true,
    .run = run,
};
