#include "analyzer/analysis/holders/unsharing.h"

#include "schema/read/ledger.h"

/* Any worker that serves a request copies about this much. */
#define LEAST_STORY (2 * (int64_t)MIB)

int64_t unsharing_of(const struct measure *change)
{
    return MAX(0, change->private_bytes - MAX(0, measure_weight(change)));
}

/* Not files' pages, which are shared or not as other programs come and go. */
static int64_t shared_bytes(struct snapshot *snapshot)
{
    AUTO_VEC vec_ledger_rows ledger = snapshot_ledger(snapshot);
    int64_t bytes = 0;
    vec_each (row, &ledger)
        bytes += row->category != CATEGORY_FILES ? row->shared : 0;
    return bytes;
}

int64_t unsharing_total(const struct holder_tree *tree)
{
    if (!snapshot_has_private(tree->first) || !snapshot_has_private(tree->last))
        return 0;
    int64_t total = 0;
    for (uint32_t holder = 0; holder < tree->holders.count; holder++) {
        struct measure change = holder_change(tree, holder);
        total += unsharing_of(&change);
    }
    return MAX(0, MIN(total, shared_bytes(tree->first) - shared_bytes(tree->last)));
}

bool unsharing_is_the_story(int64_t total, const struct ranking *growth)
{
    return total >= LEAST_STORY && total > growth->findings.gains;
}
