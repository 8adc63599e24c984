/* Each type's totals in one snapshot, beside those in an earlier one. */
#ifndef ANALYZER_ANALYSIS_PROCESS_TYPE_CHANGES_H
#define ANALYZER_ANALYSIS_PROCESS_TYPE_CHANGES_H

#include "schema/read/types.h"

/* Both rows have the name, even where the type has no instances. */
struct type_change {
    struct total_row before;
    struct total_row now;
};

typedef VEC(struct type_change) vec_type_changes;

/* Those that grew most first, with their native bytes; these don't change between snapshots whose
 * native bytes can't be compared. `before` may be NULL. The caller frees the list. */
vec_type_changes type_changes_find(struct snapshot *before, struct snapshot *now);

static inline int64_t type_change_size(const struct type_change *change)
{
    return change->now.size - change->before.size;
}

static inline int64_t type_change_native(const struct type_change *change)
{
    return change->now.native - change->before.native;
}

static inline int64_t type_change_count(const struct type_change *change)
{
    return change->now.count - change->before.count;
}

#endif
