#include "analyzer/analysis/process/type_changes.h"

#include <string.h>

#include "common/intern.h"

static int compare_changes(const void *first, const void *second)
{
    const struct type_change *a = first;
    const struct type_change *b = second;
    int order = COMPARE(type_change_size(b) + type_change_native(b),
                        type_change_size(a) + type_change_native(a));
    return order != 0 ? order : strcmp(a->now.name, b->now.name);
}

static void add_totals(vec_type_changes *changes, struct intern_table *names,
                       struct snapshot *snapshot, bool is_before)
{
    AUTO_VEC vec_total_rows totals = snapshot_totals(snapshot, "type", TOTALS_BY_NAME);
    vec_each (total, &totals) {
        if (total->count == 0)
            continue;
        uint32_t index = intern_string(names, total->name);
        if (index >= changes->count)
            vec_push(changes,
                     (struct type_change){.before.name = total->name, .now.name = total->name});
        *(is_before ? &changes->items[index].before : &changes->items[index].now) = *total;
    }
}

vec_type_changes type_changes_find(struct snapshot *before, struct snapshot *now)
{
    vec_type_changes changes = {0};
    CLEANUP(intern_free) struct intern_table names = {0};
    if (before != NULL)
        add_totals(&changes, &names, before, true);
    add_totals(&changes, &names, now, false);
    if (before != NULL && !snapshot_native_is_comparable(before, now))
        vec_each (change, &changes)
            change->before.native = change->now.native;
    vec_sort(&changes, compare_changes);
    return changes;
}
