#include "analyzer/analysis/objects/freed.h"

#include "analyzer/analysis/objects/native.h"
#include "schema/read/objects.h"

/* Looking up an object's subtree beats scanning the heap if it is less than this part of it. */
enum {
    SMALL_PART = 32
};

/* What is found to be freed. */
struct tally {
    const struct type_names *types;
    struct counter counter;
    struct native_charges charges;
    bool *freed; /* by object */
};

/* Counts the cursor's objects, and adds those that dominate others to `pending`. */
static void count_objects(struct tally *tally, struct object_cursor cursor, vec_u32 *pending)
{
    for (struct object_outline object; objects_next(&cursor, &object);) {
        counter_add(&tally->counter, type_names_get(tally->types, object.type), object.size);
        tally->freed[object.id] = true;
        if (object.native > 0)
            vec_push(&tally->charges.list,
                     (struct native_charge){object.id, object.type, object.native});
        if (object.retained > object.size)
            vec_push(pending, object.id);
    }
    cursor_close(&cursor);
}

static void count_subtree(struct tally *tally, uint32_t top)
{
    struct snapshot *snapshot = tally->types->snapshot;
    AUTO_VEC vec_u32 pending = {0};
    count_objects(tally, snapshot_object_alone(snapshot, top), &pending);
    while (pending.count > 0 && tally->counter.count <= snapshot->object_count)
        count_objects(tally, snapshot_dominated(snapshot, vec_pop(&pending)), &pending);
    if (tally->counter.count > snapshot->object_count)
        snapshot_damaged(snapshot, "its dominators form a cycle");
    AUTO_SHARE_LIST shares = snapshot_shares(snapshot);
    native_add_shares(&tally->charges, &shares, tally->freed);
}

static bool is_one_small_subtree(struct snapshot *snapshot, const struct dropped *dropped)
{
    return dropped->types.count == 0 && dropped->objects.count == 1 &&
           snapshot_object(snapshot, dropped->objects.items[0]).retained <
               snapshot->facts.size / SMALL_PART;
}

struct freed freed_count(const struct type_names *types, const struct dropped *dropped)
{
    struct snapshot *snapshot = types->snapshot;
    AUTO_FREE bool *freed = NEW_ARRAY(NULL, bool, snapshot->object_count);
    struct tally tally = {types, .freed = freed};
    int64_t dropped_count = 1;
    if (is_one_small_subtree(snapshot, dropped)) {
        count_subtree(&tally, dropped->objects.items[0]);
    } else {
        dropped_count = fates_find(types, dropped, freed, &tally.counter);
        tally.charges = native_freed(snapshot, freed);
    }

    AUTO_NATIVE_CHARGES charges = tally.charges;
    vec_each (charge, &charges.list)
        counter_add_native(&tally.counter, type_names_get(types, charge->type), charge->bytes);
    counter_sort(&tally.counter);
    return (struct freed){tally.counter, dropped_count, charges.kept};
}
