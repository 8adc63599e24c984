#include "analyzer/analysis/process/residence.h"

/* Every process has some megabytes of code and slack, and they move a little all the time. */
#define LEAST_OUTSIDE (16 * (int64_t)MIB)
#define LEAST_FILES (128 * (int64_t)MIB)
#define LEAST_GROWTH (4 * (int64_t)MIB)

static void add_ledger(struct residence *residence, struct snapshot *snapshot, int sign)
{
    AUTO_VEC vec_ledger_rows rows = snapshot_ledger(snapshot);
    vec_each (row, &rows) {
        residence->bytes[row->category] += sign * row->bytes;
        residence->total += sign * row->bytes;
        if (category_table[row->category].traits & CATEGORY_IS_IN_USE)
            residence->used += sign * row->bytes;
    }
}

static void add_owners(struct residence *residence, const struct facts *facts, int sign)
{
    residence->shared_memory += sign * facts->shared_memory;
    residence->used += sign * facts->shared_memory;
    residence->held += sign * (facts->native - facts->native_files - facts->native_stacks);
    residence->held_files += sign * facts->native_files;
    residence->held_stacks += sign * facts->native_stacks;
    residence->library += sign * facts->library_bytes;
    residence->unknown += sign * facts->unknown_bytes;
}

struct residence residence_measure(struct snapshot *first, struct snapshot *last)
{
    struct residence residence = {.has_owners =
                                      first == NULL || snapshot_native_is_comparable(first, last)};
    add_ledger(&residence, last, 1);
    if (first != NULL)
        add_ledger(&residence, first, -1);
    if (residence.has_owners)
        add_owners(&residence, &last->facts, 1);
    if (residence.has_owners && first != NULL)
        add_owners(&residence, &first->facts, -1);
    return residence;
}

static void offer_owner(struct outside *outside, enum owner owner, int64_t bytes)
{
    if (bytes > outside->owned) {
        outside->owner = owner;
        outside->owned = bytes;
    }
}

/* The snapshot doesn't tell which of the categories of C memory an owner's bytes are in. */
static void find_owner(const struct residence *residence, struct outside *outside)
{
    enum category category = outside->category;
    outside->owned = outside->bytes / 2;
    if (category == CATEGORY_POOL_FREE || category == CATEGORY_MALLOC_FREE ||
        category == CATEGORY_TRACEMALLOC)
        return;
    if (!residence->has_owners) {
        outside->owner = OWNER_UNTOLD;
    } else if (category == CATEGORY_FILES) {
        offer_owner(outside, OWNER_OBJECTS, residence->held_files);
    } else if (category == CATEGORY_STACKS) {
        offer_owner(outside, OWNER_THREADS, residence->held_stacks);
    } else {
        /* Without an account of the unknown rest, as in format 1, an owner must have half. */
        if (residence->unknown != 0 || residence->library != 0)
            outside->owned = MAX(0, residence->unknown);
        offer_owner(outside, OWNER_OBJECTS, residence->held);
        offer_owner(outside, OWNER_LIBRARIES, residence->library);
    }
}

bool residence_is_outside(const struct residence *residence, bool is_growth,
                          struct outside *outside)
{
    *outside =
        (struct outside){CATEGORY_OBJECTS, .bytes = is_growth ? LEAST_GROWTH : LEAST_OUTSIDE};
    int64_t sum = 0;
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        int64_t bytes = residence->bytes[category];
        if (category == CATEGORY_OBJECTS ||
            (!is_growth && category == CATEGORY_FILES && bytes < LEAST_FILES))
            continue;
        sum += bytes;
        if (bytes >= outside->bytes)
            *outside = (struct outside){category, .bytes = bytes};
    }
    find_owner(residence, outside);
    return outside->category != CATEGORY_OBJECTS && sum > residence->bytes[CATEGORY_OBJECTS];
}
