#include "analyzer/cells.h"
#include "analyzer/command.h"
#include "analyzer/heap/cycles.h"
#include "analyzer/heap/tally.h"
#include "common/format.h"

/* The kinds of row are the fates, and this one. */
enum {
    KIND_EXTERNAL = FATE_COUNT,
    KIND_COUNT
};

static const struct {
    const char *name;
    const char *meaning;
    bool always_said;
} kinds[KIND_COUNT] = {
    [FATE_COLLECTABLE] = {"collectable", "the next full collection frees them", true},
    [FATE_DEFERRED] = {"deferred", "freed once the collectable ones are", false},
    [FATE_FROZEN] = {"frozen", "not collected until gc.unfreeze()", false},
    [FATE_UNCOLLECTABLE] = {"uncollectable",
                            "never freed: the collector can't see a reference of their cycle",
                            true},
    [KIND_EXTERNAL] = {"external", "only C code holds them; every process has some", true},
};

/* A row's key is its kind above its type. It marks the tracked objects. */
static struct tally_row *add_object(struct tally *tally, unsigned kind, const struct node *node)
{
    struct tally_row *row = tally_add(tally, (uint64_t)kind << 32 | node->type, node->size);
    row->marked += object_generation(node->flags) >= 0;
    return row;
}

/* Examples are nodes here, on a cycle if the type has one that is. */
static void tally_garbage(const struct cycles *cycles, struct tally *tally)
{
    for (uint32_t node = 0; node < cycles->garbage.graph.node_count; node++) {
        struct tally_row *row =
            add_object(tally, cycles->fate[node], &cycles->garbage.nodes.items[node]);
        if (row->example == NONE || (cycles->on_cycle[node] && !cycles->on_cycle[row->example]))
            row->example = node;
    }
}

/* Examples are objects here, of at least the average size. */
static void tally_external(const struct type_names *types, struct tally *tally)
{
    AUTO_QUERY query = query_with(types->snapshot,
                                  "SELECT id, type, size, flags FROM object WHERE flags & ?1 = ?2",
                                  OBJECT_UNEXPLAINED | OBJECT_GARBAGE, OBJECT_UNEXPLAINED);
    while (query_next(&query)) {
        struct node node = {query_amount(&query, 2), type_names_read(types, &query, 1),
                            (uint32_t)query_integer(&query, 3)};
        struct tally_row *row = add_object(tally, KIND_EXTERNAL, &node);
        if (row->example == NONE || node.size >= row->size / row->count)
            row->example = query_object(&query, 0);
    }
}

static void say_kinds(struct report *report, const struct tally *tally)
{
    json_t *totals = json_object();
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        int64_t count = 0;
        int64_t size = 0;
        vec_each (row, &tally->rows) {
            count += row->key >> 32 == kind ? row->count : 0;
            size += row->key >> 32 == kind ? row->size : 0;
        }
        if (count > 0 || kinds[kind].always_said)
            report_say(report, "%-14s%9s in %s object%s%s%s", kinds[kind].name,
                       format_bytes(size).text, format_count(count).text, plural(count),
                       count > 0 ? ": " : "", count > 0 ? kinds[kind].meaning : "");
        json_object_set_new(
            totals, kinds[kind].name,
            json_pack("{sI sI}", "count", (json_int_t)count, "size", (json_int_t)size));
    }
    report_extra(report, "totals", totals);
    report_break(report);
}

static json_t *nested_collector(struct snapshot *snapshot)
{
    return json_pack("{sb s[III] sI sI}", "enabled", snapshot_fact(snapshot, "gc_enabled") != 0,
                     "thresholds", (json_int_t)snapshot_fact(snapshot, "gc_threshold0"),
                     (json_int_t)snapshot_fact(snapshot, "gc_threshold1"),
                     (json_int_t)snapshot_fact(snapshot, "gc_threshold2"), "frozen",
                     (json_int_t)snapshot_fact(snapshot, "gc_frozen"), "garbage",
                     (json_int_t)snapshot_fact(snapshot, "gc_garbage"));
}

static void add_row(struct section *section, const struct type_names *types,
                    const struct cycles *cycles, const struct tally_row *row)
{
    unsigned kind = (unsigned)(row->key >> 32);
    bool garbage = kind != KIND_EXTERNAL;
    uint32_t example = garbage ? cycles->garbage.objects.items[row->example] : row->example;
    AUTO_TEXT cycle = {0};
    bool guessed = garbage && cycles->on_cycle[row->example] &&
                   cycles_append_example(cycles, types->snapshot, row->example, &cycle);
    cell_text(section, kinds[kind].name);
    cell_integer(section, row->count);
    cell_integer(section, row->marked);
    cell_integer(section, row->size);
    cell_text(section, intern_text(types->names, (uint32_t)row->key));
    cell_integer(section, (int64_t)object_get(types->snapshot, example).address);
    cell_text_if_any(section, text_string(&cycle));
    cell_boolean(section, guessed);
    if (text_length(&cycle) > 0)
        cell_printf(section, "x%s is x%s", text_string(&cycle), guess_mark(guessed));
    else
        cell_null(section);
}

static bool run(struct request *request, struct report *report, struct error *error)
{
    static const struct column columns[] = {
        {"kind", "KIND", UNIT_PLAIN, false},   {"count", "COUNT", UNIT_COUNT, false},
        {"tracked", NULL, UNIT_COUNT, false},  {"size", "SIZE", UNIT_BYTES, false},
        {"type", "TYPE", UNIT_PLAIN, false},   {"example", "EXAMPLE", UNIT_ADDRESS, false},
        {"cycle", NULL, UNIT_PLAIN, false},    {"guessed", NULL, UNIT_PLAIN, false},
        {NULL, "ITS CYCLE", UNIT_PLAIN, true}, {0},
    };
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_NAMES names = {0};
    AUTO_TYPE_NAMES types = type_names_load(snapshot, &names);
    AUTO_CYCLES cycles = cycles_find(&types);
    AUTO_TALLY tally = {0};
    tally_garbage(&cycles, &tally);
    tally_external(&types, &tally);
    tally_sort(&tally);

    say_collector(report, snapshot);
    report_extra(report, "collector", nested_collector(snapshot));
    report_break(report);
    say_kinds(report, &tally);
    struct section *section = report_section(report, "rows", columns);
    vec_each (row, &tally.rows)
        if (section_has_room(section, request->limit))
            add_row(section, &types, &cycles, row);
    return true;
}

const struct command command_garbage = {
    .name = "garbage",
    .usage = "SNAPSHOT",
    .purpose = "unreachable cycles, and objects that only C code holds",
    .help = "The kinds are: collectable (by the next full collection); deferred (freed after\n"
            "those); frozen; uncollectable (never freed); and external (held by C code).\n\n"
            "Example:\n"
            "  pyheapq garbage heap.db\n",
    .snapshots = {1, 1},
    .run = run,
};
