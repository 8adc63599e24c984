#include "analyzer/analysis/objects/entries.h"

enum {
    /* A class, a factory or a cache's function may come before or among the entries. */
    MOST_OTHER_REFERENCES = 8,
    /* Always the first of each stride would be the same field of [id, body, id, body, ...]. */
    CHOSEN_AMONG = 8,
    MOST_STEPS_INWARDS = 4,
    MOST_ATTRIBUTES_READ = 256,
};

static bool is_each(const struct reference_row *reference, const char *name)
{
    return reference->label.form == LABEL_EACH && string_equal(reference->label.text, name);
}

static bool is_attribute(enum label_form form)
{
    return form == LABEL_ATTRIBUTE || form == LABEL_DATA_ATTRIBUTE;
}

static struct container_entry entry_of(struct snapshot *snapshot,
                                       const struct reference_row *reference)
{
    struct container_entry entry = {reference->label, NONE, reference->target};
    entry.label.text = snapshot_keep(snapshot, entry.label.text);
    return entry;
}

/* A dict that is something's __dict__ has attributes for entries. */
static bool is_value(const struct object_row *container, const struct reference_row *reference)
{
    const enum label_form form = reference->label.form;
    return (form >= LABEL_INDEX && form <= LABEL_NUMBER_KEY) || is_each(reference, "result") ||
           (is_attribute(form) && string_equal(container->type, "dict"));
}

/* Appends at most so many of the entries whose values are the references from `start` up to `end`.
 */
static void read_entries(struct snapshot *snapshot, const struct object_row *container,
                         int64_t start, int64_t end, size_t most, vec_entries *entries)
{
    const size_t wanted = entries->count + most;
    uint32_t key = NONE;
    bool awaits_key = false;
    AUTO_CURSOR struct reference_cursor cursor =
        snapshot_references_onwards(snapshot, container->id, start - 1);
    for (struct reference_row reference; references_next(&cursor, &reference);) {
        if (awaits_key && is_each(&reference, "key"))
            vec_last(entries)->key = reference.target;
        if (reference.ord >= end || entries->count == wanted)
            return;
        awaits_key = false;
        if (reference.ord >= start && is_value(container, &reference)) {
            vec_push(entries, entry_of(snapshot, &reference));
            awaits_key =
                reference.label.form != LABEL_EACH && !label_is_index(reference.label.form);
            vec_last(entries)->key = is_each(&reference, "result") ? key : NONE;
        }
        key = is_each(&reference, "key") ? reference.target : NONE;
    }
}

static int64_t span_of(struct snapshot *snapshot, const struct object_row *container)
{
    const int64_t count = snapshot_count_references_from(snapshot, container->id);
    return MIN(count, 2 * MIN(MAX(container->length, 0), count) + MOST_OTHER_REFERENCES);
}

vec_entries entries_first(struct snapshot *snapshot, const struct object_row *container,
                          size_t most)
{
    vec_entries entries = {0};
    if (container->length > 0)
        read_entries(snapshot, container, 0, span_of(snapshot, container), most, &entries);
    return entries;
}

vec_entries entries_spread(struct snapshot *snapshot, const struct object_row *container,
                           size_t most)
{
    const int64_t span = span_of(snapshot, container);
    if (container->length <= 0 || (uint64_t)MIN(container->length, span) <= most)
        return entries_first(snapshot, container, most);
    vec_entries entries = {0};
    const double stride = (double)span / (double)most;
    for (size_t i = 0; i < most; i++) {
        AUTO_VEC vec_entries near = {0};
        read_entries(snapshot, container, (int64_t)(stride * (double)i),
                     (int64_t)(stride * (double)(i + 1)), i > 0 ? CHOSEN_AMONG : 1, &near);
        if (near.count > 0)
            vec_push(&entries, near.items[hash_mix(i) % near.count]);
    }
    return entries;
}

vec_entries entries_of_instance(struct snapshot *snapshot, uint32_t object, size_t most)
{
    vec_entries entries = {0};
    AUTO_CURSOR struct reference_cursor cursor =
        snapshot_references_with_dict(snapshot, object, MOST_ATTRIBUTES_READ);
    for (struct reference_row reference;
         entries.count < most && references_next(&cursor, &reference);)
        if (is_attribute(reference.label.form) && !string_starts_with(reference.label.text, "__"))
            vec_push(&entries, entry_of(snapshot, &reference));
    return entries;
}

/* Of what it alone keeps alive, the one that has half; or NONE. */
static uint32_t find_heart(struct snapshot *snapshot, const struct object_row *object)
{
    AUTO_CURSOR struct object_cursor cursor = snapshot_dominated_by_size(snapshot, object->id);
    struct object_outline biggest;
    return objects_next(&cursor, &biggest) && biggest.retained >= object->retained / 2 ? biggest.id
                                                                                       : NONE;
}

uint32_t entries_find_container(struct snapshot *snapshot, uint32_t object)
{
    for (int steps = 0; steps < MOST_STEPS_INWARDS && object != NONE; steps++) {
        const struct object_row row = snapshot_object(snapshot, object);
        AUTO_VEC vec_entries first = entries_first(snapshot, &row, 1);
        if (first.count > 0 && (steps == 0 || !is_attribute(first.items[0].label.form)))
            return object;
        object = find_heart(snapshot, &row);
    }
    return NONE;
}
