#include "analyzer/analysis/objects/garbage.h"
#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "common/format.h"

static const struct {
    const char *name;
    const char *meaning;
    bool always_said;
} kinds[GARBAGE_KIND_COUNT] = {
    [FATE_COLLECTABLE] = {"collectable", "the next full collection frees them", true},
    [FATE_DEFERRED] = {"deferred", "freed once the collectable ones are", false},
    [FATE_FROZEN] = {"frozen", "not collected until gc.unfreeze()", false},
    [FATE_UNCOLLECTABLE] = {"uncollectable",
                            "never freed: the collector can't see a reference of their cycle",
                            true},
    [GARBAGE_EXTERNAL] = {"external", "only C code holds them; every process has some", true},
};

static void say_kinds(struct answer *answer, const struct garbage *garbage)
{
    json_t *totals = json_object();
    for (unsigned kind = 0; kind < GARBAGE_KIND_COUNT; kind++) {
        int64_t count = 0;
        int64_t size = 0;
        int64_t native = 0;
        vec_each (group, &garbage->groups) {
            count += group->kind == kind ? group->count : 0;
            size += group->kind == kind ? group->size : 0;
            native += group->kind == kind ? group->native : 0;
        }
        AUTO_TEXT part = {0};
        if (native > 0)
            text_printf(&part, " (%s of it native)", format_bytes(native).text);
        if (count > 0 || kinds[kind].always_said)
            answer_say(answer, "%-14s%9s in %s object%s%s%s%s", kinds[kind].name,
                       format_bytes(size + native).text, format_count(count).text, plural(count),
                       text_string(&part), count > 0 ? ": " : "",
                       count > 0 ? kinds[kind].meaning : "");
        json_object_set_new(totals, kinds[kind].name,
                            json_pack("{sI sI sI}", "count", (json_int_t)count, "size",
                                      (json_int_t)size, "native", (json_int_t)native));
    }
    answer_extra(answer, "totals", totals);
    answer_break(answer);
}

static json_t *nested_collector(struct snapshot *snapshot)
{
    return json_pack(
        "{sb s[III] sI sI}", "enabled", snapshot->facts.gc_enabled != 0, "thresholds",
        (json_int_t)snapshot->facts.gc_threshold0, (json_int_t)snapshot->facts.gc_threshold1,
        (json_int_t)snapshot->facts.gc_threshold2, "frozen", (json_int_t)snapshot->facts.gc_frozen,
        "garbage", (json_int_t)snapshot->facts.gc_garbage);
}

static void add_row(struct section *section, struct snapshot *snapshot,
                    const struct garbage *garbage, const struct garbage_group *group)
{
    struct cycle cycle = garbage_cycle(garbage, snapshot, group);
    if (cycle.more > 0)
        text_printf(&cycle.hops, "...(%zu more hops)", cycle.more);

    cell_text(section, kinds[group->kind].name);
    cell_integer(section, group->count);
    cell_integer(section, group->tracked);
    cell_integer(section, group->size);
    cell_integer(section, group->native);
    cell_text(section, group->type);
    cell_integer(section, (int64_t)snapshot_object(snapshot, group->example).address);
    cell_text_if_any(section, text_string(&cycle.hops));
    cell_boolean(section, cycle.guessed);
    if (text_length(&cycle.hops) > 0)
        cell_printf(section, "x%s is x%s", text_string(&cycle.hops), guess_mark(cycle.guessed));
    else
        cell_null(section);
    cell_integer(section, group->native);
    text_free(&cycle.hops);
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"kind", "KIND", UNIT_PLAIN, false},         {"count", "COUNT", UNIT_COUNT, false},
        {"tracked", NULL, UNIT_COUNT, false},        {"size", "SIZE", UNIT_BYTES, false},
        {NULL, "NATIVE", UNIT_BYTES, true},          {"type", "TYPE", UNIT_PLAIN, false},
        {"example", "EXAMPLE", UNIT_ADDRESS, false}, {"cycle", NULL, UNIT_PLAIN, false},
        {"guessed", NULL, UNIT_PLAIN, false},        {NULL, "ITS CYCLE", UNIT_PLAIN, true},
        {"native", NULL, UNIT_BYTES, false},         {0},
    };
    (void)error;
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_GARBAGE garbage = garbage_find(snapshot);

    say_collector(answer, snapshot);
    answer_extra(answer, "collector", nested_collector(snapshot));
    answer_break(answer);
    say_kinds(answer, &garbage);
    struct section *section = answer_section(answer, "rows", columns);
    vec_each (group, &garbage.groups)
        if (section_has_room(section, request->limit))
            add_row(section, snapshot, &garbage, group);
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
