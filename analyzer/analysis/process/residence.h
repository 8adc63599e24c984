/* Where a process's resident bytes are, by category, and whether they are mostly outside its
 * objects. */
#ifndef ANALYZER_ANALYSIS_PROCESS_RESIDENCE_H
#define ANALYZER_ANALYSIS_PROCESS_RESIDENCE_H

#include "schema/read/ledger.h"

struct residence {
    int64_t bytes[CATEGORY_COUNT];
    int64_t total;
    int64_t native; /* the part that is inferred to be objects' */
};

/* What `last` has; or, unless `first` is NULL, what it has gained since then. */
struct residence residence_measure(struct snapshot *first, struct snapshot *last);

struct outside {
    enum category category; /* the one that has most */
    int64_t bytes;
    bool is_native; /* most of that is counted in holders, as native bytes */
};

/* Returns true if most of the bytes are outside objects, and enough in one category to matter. */
bool residence_is_outside(const struct residence *residence, bool is_growth,
                          struct outside *outside);

#endif
