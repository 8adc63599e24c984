#include "analyzer/analysis/objects/type_paths.h"

#include "analyzer/analysis/objects/counter.h"
#include "analyzer/analysis/objects/native.h"

static int compare_paths(const void *first, const void *second)
{
    const struct type_path *a = first;
    const struct type_path *b = second;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    int order = COMPARE(b->size + b->native, a->size + a->native);
    return order != 0 ? order : COMPARE(a->example, b->example);
}

/* The objects of a holder have one pattern, unless it gathers small ones. */
static bool has_one_pattern(struct snapshot *snapshot, uint32_t holder)
{
    struct holder_row row;
    return snapshot_holder(snapshot, holder, &row) && !(row.flags & HOLDER_OTHER);
}

/* Keyed by object. A shared buffer counts for one of its users, as in the totals of types. */
static struct counter count_native(struct snapshot *snapshot)
{
    struct counter natives = {0};
    AUTO_NATIVE_CHARGES charges = native_freed(snapshot, NULL);
    vec_each (charge, &charges.list)
        counter_add_native(&natives, charge->object, charge->bytes);
    return natives;
}

struct type_paths type_paths_find(struct pathfinder *finder, const struct type_choice *choice)
{
    struct type_paths paths = {0};
    AUTO_COUNTER natives =
        choice->native > 0 ? count_native(finder->snapshot) : (struct counter){0};
    AUTO_MAP by_holder = {0};
    AUTO_MAP by_pattern = {0};
    AUTO_CURSOR struct object_cursor cursor = snapshot_instances(finder->snapshot, &choice->ids);
    for (struct object_outline object; objects_next(&cursor, &object);) {
        uint32_t index = map_get(&by_holder, object.holder);
        if (index == NONE) {
            struct path_pattern pattern = path_pattern(finder, object.id);
            uint32_t *known = map_entry(&by_pattern, (uint64_t)pattern.route * 2 + pattern.guessed);
            index = *known = MIN(*known, (uint32_t)paths.list.count);
            if (index == paths.list.count)
                vec_push(&paths.list, (struct type_path){pattern, .example = object.id});
            if (has_one_pattern(finder->snapshot, object.holder))
                *map_entry(&by_holder, object.holder) = index;
        }
        paths.list.items[index].count++;
        paths.list.items[index].size += object.size;
        uint32_t charged = map_get(&natives.by_key, object.id);
        int64_t native = charged != NONE ? natives.rows.items[charged].native : 0;
        paths.list.items[index].native += native;
        paths.native += native;
        paths.count++;
        paths.size += object.size;
    }
    vec_sort(&paths.list, compare_paths);
    return paths;
}
