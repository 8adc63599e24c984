#include "analyzer/analysis/process/residence.h"

/* Every process has some megabytes of code and slack, and they move a little all the time. */
#define LEAST_OUTSIDE (16 * (int64_t)MIB)
#define LEAST_FILES (128 * (int64_t)MIB)
#define LEAST_GROWTH (4 * (int64_t)MIB)

static void add(struct residence *residence, struct snapshot *snapshot, int sign)
{
    AUTO_VEC vec_ledger_rows rows = snapshot_ledger(snapshot);
    vec_each (row, &rows) {
        residence->bytes[row->category] += sign * row->bytes;
        residence->total += sign * row->bytes;
    }
    residence->native += sign * snapshot->facts.native;
}

struct residence residence_measure(struct snapshot *first, struct snapshot *last)
{
    struct residence residence = {0};
    add(&residence, last, 1);
    if (first != NULL)
        add(&residence, first, -1);
    return residence;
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
            *outside = (struct outside){category, bytes,
                                        category == CATEGORY_MALLOC_OTHER &&
                                            residence->native > bytes / 2};
    }
    return outside->category != CATEGORY_OBJECTS && sum > residence->bytes[CATEGORY_OBJECTS];
}
