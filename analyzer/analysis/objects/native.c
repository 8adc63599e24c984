#include "analyzer/analysis/objects/native.h"

struct share_fate {
    uint32_t user; /* an object of the set that uses it, if possible of its type; or NONE */
    bool has_other_users;
};

static bool is_freed(const bool *freed, uint32_t object)
{
    return object != NONE && (freed == NULL || freed[object]);
}

/* The caller frees the array. */
static struct share_fate *find_fates(const struct share_list *shares, const bool *freed)
{
    struct share_fate *fates = NEW_ARRAY(NULL, struct share_fate, shares->rows.count);
    for (size_t i = 0; i < shares->rows.count; i++)
        fates[i].user = NONE;
    vec_each (use, &shares->uses) {
        struct share_fate user = {use->object, false};
        if (use->object == NONE)
            user = fates[use->earlier];
        else if (!is_freed(freed, use->object))
            user = (struct share_fate){NONE, true};
        int64_t type = use->object != NONE ? use->type : shares->rows.items[use->earlier].type;
        struct share_fate *fate = &fates[use->share];
        fate->has_other_users |= user.has_other_users;
        if (user.user != NONE &&
            (fate->user == NONE || type == shares->rows.items[use->share].type))
            fate->user = user.user;
    }
    return fates;
}

void native_add_shares(struct native_charges *charges, const struct share_list *shares,
                       const bool *freed)
{
    AUTO_FREE struct share_fate *fates = find_fates(shares, freed);
    AUTO_MAP own = {0};
    for (uint32_t i = 0; i < charges->list.count && shares->rows.count > 0; i++)
        *map_entry(&own, charges->list.items[i].object) = i;

    for (size_t i = 0; i < shares->rows.count; i++) {
        const struct share_row *share = &shares->rows.items[i];
        struct native_charge charge = {fates[i].user, share->type, share->bytes};
        uint32_t counted = map_get(&own, share->object);
        if (counted != NONE) {
            charge.bytes = MIN(charge.bytes, charges->list.items[counted].bytes);
            charge.object = charge.object != NONE ? charge.object : share->object;
            charges->list.items[counted].bytes -= charge.bytes;
        }
        if (counted == NONE && charge.object != NONE && fates[i].has_other_users)
            charges->kept += charge.bytes;
        else if (charge.object != NONE)
            vec_push(&charges->list, charge);
    }
}

struct native_charges native_freed(struct snapshot *snapshot, const bool *freed)
{
    struct native_charges charges = {0};
    AUTO_CURSOR struct object_cursor cursor = snapshot_objects_with_native(snapshot);
    for (struct object_outline object; objects_next(&cursor, &object);)
        if (object.native > 0 && is_freed(freed, object.id))
            vec_push(&charges.list, (struct native_charge){object.id, object.type, object.native});
    AUTO_SHARE_LIST shares = snapshot_shares(snapshot);
    native_add_shares(&charges, &shares, freed);
    return charges;
}

int64_t native_shared_by(struct snapshot *snapshot, uint32_t object)
{
    AUTO_SHARE_LIST shares = snapshot_shares(snapshot);
    AUTO_FREE bool *is_used = NEW_ARRAY(NULL, bool, shares.rows.count);
    vec_each (use, &shares.uses)
        is_used[use->share] |= use->object != NONE ? use->object == object : is_used[use->earlier];
    int64_t bytes = 0;
    for (size_t i = 0; i < shares.rows.count; i++)
        if (is_used[i] && shares.rows.items[i].object != object)
            bytes += shares.rows.items[i].bytes;
    return bytes;
}

void native_charges_free(struct native_charges *charges)
{
    vec_free(&charges->list);
}
