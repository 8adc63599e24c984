#include "analyzer/analysis/holders/sharing.h"

/* A holder whose bytes are an owner's, alone or jointly. */
struct member {
    uint32_t holder;
    uint32_t next; /* of the same owner, or NONE */
};

struct settlement {
    const struct holder_tree *tree;
    size_t snapshot;
    int sign; /* 1 for buffers that got users, and -1 for those that lost some */
    VEC(struct member) members;
    struct map first_member; /* by owner */
};

static int64_t gain_of(const struct settlement *settlement, uint32_t holder)
{
    const struct holder_tree *tree = settlement->tree;
    return settlement->sign * (holder_latest(tree, holder)->native -
                               holder_measure(tree, holder, settlement->snapshot)->native);
}

static void add_member(struct settlement *settlement, uint32_t owner, uint32_t holder)
{
    if (owner == NONE || gain_of(settlement, holder) >= 0)
        return;
    uint32_t *first = map_entry(&settlement->first_member, owner);
    vec_push(&settlement->members, (struct member){holder, *first});
    *first = (uint32_t)settlement->members.count - 1;
}

/* A holder is a member of the nearest owner at or above it, and of those that share it. */
static void find_members(struct settlement *settlement, const vec_sharings *sharings)
{
    const struct holder_tree *tree = settlement->tree;
    AUTO_FREE bool *is_owner = NEW_ARRAY(NULL, bool, tree->holders.count);
    AUTO_FREE uint32_t *nearest = NEW_ARRAY(NULL, uint32_t, tree->holders.count);
    vec_each (sharing, sharings) {
        is_owner[sharing->owner] = true;
        add_member(settlement, sharing->owner, sharing->holder);
    }
    for (uint32_t i = 0; i < tree->holders.count; i++) {
        uint32_t parent = tree->holders.items[i].parent;
        nearest[i] = is_owner[i] ? i : parent != NONE ? nearest[parent] : NONE;
        add_member(settlement, nearest[i], i);
    }
}

static void settle_one(struct settlement *settlement, const struct sharing *sharing)
{
    const struct holder_tree *tree = settlement->tree;
    uint32_t *first = map_entry(&settlement->first_member, sharing->owner);
    while (*first < settlement->members.count && gain_of(settlement, sharing->holder) > 0) {
        const struct member *member = &settlement->members.items[*first];
        int64_t lost = -gain_of(settlement, member->holder);
        int64_t bytes = MAX(0, MIN(lost, gain_of(settlement, sharing->holder)));
        holder_measure(tree, member->holder, settlement->snapshot)->native -=
            settlement->sign * bytes;
        holder_measure(tree, sharing->holder, settlement->snapshot)->native +=
            settlement->sign * bytes;
        if (bytes < lost)
            return;
        *first = member->next;
    }
}

void sharing_add_libraries(const struct holder_tree *tree, vec_sharings *sharings)
{
    uint32_t unknown = 0;
    while (unknown < tree->holders.count && !(tree->holders.items[unknown].flags & HOLDER_UNKNOWN))
        unknown++;
    for (uint32_t i = 0; i < tree->holders.count && unknown < tree->holders.count; i++)
        if (tree->holders.items[i].flags & HOLDER_LIBRARY)
            vec_push(sharings, (struct sharing){unknown, i, ANY_SNAPSHOT});
}

void sharing_settle(const struct holder_tree *tree, const vec_sharings *sharings, size_t snapshot)
{
    for (int sign = 1; sign >= -1 && sharings->count > 0; sign -= 2) {
        struct settlement settlement = {tree, snapshot, .sign = sign};
        find_members(&settlement, sharings);
        vec_each (sharing, sharings)
            if (sharing->snapshot == ANY_SNAPSHOT ||
                sharing->snapshot == (sign > 0 ? tree->snapshot_count - 1 : snapshot))
                settle_one(&settlement, sharing);
        vec_free(&settlement.members);
        map_free(&settlement.first_member);
    }
}
