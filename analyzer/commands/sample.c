#include "analyzer/commands/command.h"
#include "analyzer/wording/objects.h"
#include "analyzer/wording/previews.h"
#include "common/format.h"

enum {
    COMPARED = 200 /* entries, for what they have in common */
};

static void say_likeness(struct answer *answer, struct snapshot *snapshot,
                         const struct object_row *container)
{
    AUTO_VEC vec_entries entries = entries_spread(snapshot, container, COMPARED);
    AUTO_VEC vec_u32 keys = {0};
    AUTO_VEC vec_u32 values = {0};
    vec_each (entry, &entries) {
        vec_push(&values, entry->value);
        if (entry->key != NONE)
            vec_push(&keys, entry->key);
    }
    const vec_u32 *subjects[] = {&keys, &values};
    static const char *const names[] = {"keys", "values"};
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        AUTO_TEXT likeness = {0};
        if (subjects[i]->count > 1) {
            append_likeness(&likeness, snapshot, subjects[i]);
            answer_say(answer, "  %s are like %s", keys.count > 0 ? names[i] : "items",
                       text_string(&likeness));
        }
        answer_extra(answer, names[i], nested_text(text_string(&likeness)));
    }
    if (container->length > COMPARED)
        answer_say(answer, "  that is from %zu of them", entries.count);
}

static void add_entry(struct section *section, struct snapshot *snapshot,
                      const struct container_entry *entry)
{
    const struct object_row value = snapshot_object(snapshot, entry->value);
    AUTO_TEXT key = {0};
    AUTO_TEXT preview = {0};
    AUTO_TEXT hop = {0};
    append_key_preview(&key, snapshot, entry);
    append_preview(&preview, snapshot, entry->value);
    label_append_path(&hop, &entry->label);
    cell_integer(section, value.retained);
    cell_integer(section, value.native);
    cell_text_if_any(section, text_string(&key));
    cell_text(section, text_string(&preview));
    cell_text(section, text_string(&hop));
    cell_integer(section, (int64_t)value.address);
    cell_text(section, value.type);
}

/* Returns false if there is nothing to sample. */
static bool go_to_container(struct answer *answer, struct pathfinder *finder,
                            struct object_row *object)
{
    const uint32_t container = entries_find_container(finder->snapshot, object->id);
    if (container == NONE) {
        AUTO_TEXT preview = {0};
        append_preview(&preview, finder->snapshot, object->id);
        answer_say(answer, "  It has no entries that are objects: %s", text_string(&preview));
        return false;
    }
    AUTO_PATH path = path_find(finder, container, PATH_HOPS_LISTED);
    if (container != object->id) {
        *object = snapshot_object(finder->snapshot, container);
        answer_say(answer, "  most of that is in %s (%s, len %s)", text_string(&path.text),
                   object->type, format_count(object->length).text);
    }
    answer_extra(answer, "container", nested_text(text_string(&path.text)));
    return true;
}

static bool run(struct request *request, struct answer *answer, struct error *error)
{
    static const struct column columns[] = {
        {"size", "RETAINED", UNIT_BYTES, false}, {"native", "NATIVE", UNIT_BYTES, true},
        {"key", "KEY", UNIT_PLAIN, true},        {"value", "VALUE", UNIT_PLAIN, false},
        {"hop", NULL, UNIT_PLAIN, false},        {"address", NULL, UNIT_ADDRESS, false},
        {"type", NULL, UNIT_PLAIN, false},       {0},
    };
    struct snapshot *snapshot = request->snapshots.items;
    AUTO_PATHFINDER finder = {.snapshot = snapshot};
    struct object_row object;
    if (!say_subject(answer, &finder, request->arguments.items[0], &object, error))
        return false;
    if (!go_to_container(answer, &finder, &object)) {
        answer_section(answer, "rows", columns);
        return true;
    }
    say_likeness(answer, snapshot, &object);
    answer_break(answer);
    struct section *section = answer_section(answer, "rows", columns);
    AUTO_VEC vec_entries entries = entries_spread(snapshot, &object, request->limit);
    vec_each (entry, &entries)
        add_entry(section, snapshot, entry);
    section->omitted =
        (uint64_t)object.length > request->limit ? object.length - (int64_t)entries.count : 0;
    if (snapshot->facts.values == 0)
        answer_say(answer,
                   "These are types and lengths. For texts and numbers, take a snapshot with: "
                   "pyheapdump --values");
    return true;
}

const struct command command_sample = {
    .name = "sample",
    .usage = "SNAPSHOT OBJ",
    .purpose = "what a container's entries look like, and what they have in common",
    .help = "The entries are spread evenly from its first to its last. Their texts and numbers\n"
            "are there if pyheapdump had --values. Of an object that is no container, it takes\n"
            "the container that has most of its bytes.\n\n"
            "Examples:\n"
            "  pyheapq sample heap.db app.CACHE\n"
            "  pyheapq sample heap.db app.REQUESTS -n 5\n",
    .snapshots = {1, 1},
    .arguments = {1, 1},
    .run = run,
};
