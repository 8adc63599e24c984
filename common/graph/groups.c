#include "common/graph/groups.h"

#include <string.h>

#define MAX_DEPTH 128
#define FOLD_REACH 24

/* Keeps the lowest, which are those nearest to the roots, in order. */
static size_t insert_owner(uint32_t *owners, size_t count, uint32_t owner)
{
    size_t at = 0;
    while (at < count && owners[at] < owner)
        at++;
    if (at == MAX_OWNERS || (at < count && owners[at] == owner))
        return count;
    count = MIN(count + 1, MAX_OWNERS);
    memmove(owners + at + 1, owners + at, (count - 1 - at) * sizeof *owners);
    owners[at] = owner;
    return count;
}

/* False for a reversed edge that is weak, or from what the node dominates, or from garbage. */
static bool is_owning(const struct groups *groups, uint32_t node, uint32_t edge)
{
    const struct graph *reverse = groups->input->reverse;
    uint32_t source = reverse->target[edge];
    bool points_back =
        groups->position[source] - groups->position[node] < groups->input->subtree_length[node];
    uint8_t differs =
        groups_pattern_of(groups, source)->flags ^ groups_pattern_of(groups, node)->flags;
    return graph_edge_keeps_alive(reverse, edge) && !points_back && !(differs & PATTERN_GARBAGE);
}

/* True if a node that has a name of its own is an entry of a collection too, as after
 * `last = RESULTS[-1]`. What several entries refer to, such as their settings, is not one. */
static bool is_named_entry(const struct groups *groups, uint32_t node)
{
    const struct holder_input *input = groups->input;
    const struct graph *reverse = input->reverse;
    size_t from_entries = 0;
    if (holder_input_weight(input, node) < HOLDER_LEAST_BYTES)
        return false;
    for (uint32_t edge = reverse->first[node]; edge < reverse->first[node + 1]; edge++) {
        uint32_t source = reverse->target[edge];
        const struct pattern *pattern = groups_pattern_of(groups, source);
        uint8_t flags = pattern->flags | groups->patterns.list.items[pattern->anchor].flags;
        enum label_form form = label_form_of(reverse->form[edge]);
        if (source == input->labelled.paths->parent[node] || !is_owning(groups, node, edge) ||
            (flags & (PATTERN_OVERHEAD | PATTERN_EXTERNAL)))
            continue;
        if (flags & PATTERN_PLURAL)
            from_entries++;
        else if (label_is_plural(form) || form == LABEL_KEY)
            return true;
    }
    return from_entries == 1;
}

/* The set of anchors of the node's referrers, if there are several; otherwise NONE. A variable
 * stands for its module, class or frame. */
static uint32_t find_owners(struct groups *groups, uint32_t node)
{
    const struct graph *reverse = groups->input->reverse;
    const struct pattern *own = groups_pattern_of(groups, node);
    bool is_variable = (own->flags & PATTERN_VARIABLE) != 0;
    uint32_t owners[MAX_OWNERS];
    size_t count = is_variable ? insert_owner(owners, 0, own->anchor) : 0;
    for (uint32_t edge = reverse->first[node]; edge < reverse->first[node + 1]; edge++) {
        uint32_t source = reverse->target[edge];
        if (is_owning(groups, node, edge) &&
            !(is_variable && source == groups->input->labelled.paths->parent[node]))
            count = insert_owner(owners, count, groups_pattern_of(groups, source)->anchor);
    }
    return count > 1 ? intern_bytes(&groups->owner_sets, owners, count * sizeof *owners) : NONE;
}

/* A further link of a chain belongs with the first, as does what a sealed node holds. */
static uint32_t find_enclosing(const struct groups *groups, struct group_key key)
{
    int reach = groups->patterns.list.items[key.pattern].is_chain ? FOLD_REACH : 1;
    for (uint32_t at = key.parent; at != NONE && reach-- > 0;
         at = groups->list.items[at].key.parent)
        if (groups->list.items[at].key.pattern == key.pattern ||
            groups->list.items[at].depth == MAX_DEPTH)
            return at;
    return NONE;
}

static uint32_t find_group(struct groups *groups, struct group_key key)
{
    uint32_t *last = &groups->last_group[key.pattern];
    if (*last < groups->list.count && !memcmp(&groups->list.items[*last].key, &key, sizeof key))
        return *last;
    *last = intern_bytes(&groups->keys, &key, sizeof key);
    if (*last == groups->list.count) {
        uint8_t depth = key.parent != NONE ? groups->list.items[key.parent].depth + 1 : 0;
        vec_push(&groups->list, (struct group){.key = key, .others = NONE, .depth = depth});
    }
    return *last;
}

/* A namespace goes with its owner even if functions refer to it too, as to a module's. */
static uint32_t group_for(struct groups *groups, uint32_t node)
{
    const struct labelled_graph *labelled = &groups->input->labelled;
    const uint32_t *group_of = groups->of_node;
    uint32_t parent = labelled->paths->parent[node];
    const struct pattern *pattern = groups_pattern_of(groups, node);
    uint32_t dominator = pattern->step.form == LABEL_NAMESPACE && parent != PATH_START
                             ? parent
                             : groups->input->dominators->parent[node];
    struct group_key key = {NONE, groups->patterns.of_node[node], NONE, NONE};
    if (dominator != parent && (pattern->flags & PATTERN_PLURAL))
        key.given = map_get(groups->input->attached, node);
    if (key.given != NONE)
        return find_group(groups, key);
    if (dominator != NONE)
        key.parent = group_of[patterns_skip_namespace(labelled, dominator)];
    uint32_t enclosing = find_enclosing(groups, key);
    if (enclosing != NONE)
        return enclosing;
    bool is_shared = parent != dominator && parent != PATH_START &&
                     !(pattern->flags & (PATTERN_VARIABLE | PATTERN_OVERHEAD));
    if (is_shared ||
        (!(pattern->flags & (PATTERN_PLURAL | PATTERN_OVERHEAD)) && is_named_entry(groups, node)))
        key.owners = find_owners(groups, node);
    return find_group(groups, key);
}

static size_t read_set(const struct groups *groups, uint32_t set, uint32_t owners[MAX_OWNERS])
{
    if (set == NONE)
        return 0;
    intern_read(&groups->owner_sets, set, owners);
    return intern_length(&groups->owner_sets, set) / sizeof *owners;
}

/* The set of anchors of all the share's users. `sets` has those of the earlier shares. */
static uint32_t find_users(struct groups *groups, const struct share *share, const uint32_t *sets)
{
    uint32_t nodes = groups->input->reverse->node_count;
    uint32_t owners[MAX_OWNERS];
    size_t count = 0;
    for (uint32_t i = 0; i < share->user_count; i++) {
        uint32_t user = groups->input->shares->users.items[share->first_user + i];
        uint32_t more[MAX_OWNERS];
        if (user < nodes)
            more[0] = groups_pattern_of(groups, user)->anchor;
        for (size_t left = user < nodes ? 1 : read_set(groups, sets[user - nodes], more); left > 0;)
            count = insert_owner(owners, count, more[--left]);
    }
    return intern_bytes(&groups->owner_sets, owners, count * sizeof *owners);
}

/* A share reads as its first user does, below the users' common holder. If that is a module or a
 * class, which nobody would drop, it is held jointly instead. */
static void group_shares(struct groups *groups)
{
    const struct holder_input *input = groups->input;
    AUTO_FREE uint32_t *sets =
        NEW_ARRAY(input->labelled.budget, uint32_t, input->shares->list.count);
    for (uint32_t id = 0; id < input->shares->list.count; id++) {
        const struct share *share = &input->shares->list.items[id];
        sets[id] = find_users(groups, share, sets);
        bool is_joint = intern_length(&groups->owner_sets, sets[id]) > sizeof(uint32_t);
        struct group_key key = {NONE, groups->patterns.of_node[share->example], NONE, NONE};
        if (share->dominator != NONE) {
            uint32_t holder = patterns_skip_namespace(&input->labelled, share->dominator);
            key.parent = groups->of_node[holder];
            is_joint &= (groups_pattern_of(groups, holder)->flags & PATTERN_OVERHEAD) != 0;
        }
        key.owners = is_joint ? sets[id] : NONE;
        uint32_t enclosing = find_enclosing(groups, key);
        groups->of_share[id] = enclosing != NONE ? enclosing : find_group(groups, key);
    }
}

void groups_compute(struct groups *groups, const struct holder_input *input)
{
    const struct labelled_graph *labelled = &input->labelled;
    struct budget *budget = labelled->budget;
    uint32_t nodes = labelled->graph->node_count;
    *groups =
        (struct groups){input, .list.budget = budget, .of_node = NEW_ARRAY(budget, uint32_t, nodes),
                        .of_share = NEW_ARRAY(budget, uint32_t, input->shares->list.count),
                        .position = NEW_ARRAY(budget, uint32_t, nodes)};
    intern_init(&groups->owner_sets, budget);
    intern_init(&groups->keys, budget);
    patterns_compute(labelled, &groups->patterns);
    groups->last_group = NEW_ARRAY(budget, uint32_t, groups->patterns.list.count);
    for (uint32_t i = 0; i < input->dominators->count; i++)
        groups->position[input->dominators->order[i]] = i;

    /* A node's dominator is on its best path, and so has its group already. */
    for (uint32_t i = 0; i < labelled->paths->count; i++)
        groups->of_node[labelled->paths->order[i]] = group_for(groups, labelled->paths->order[i]);
    group_shares(groups);
    memory_free(groups->position);
    memory_free(groups->last_group);
    intern_free(&groups->keys);
}

size_t groups_owners(const struct groups *groups, const struct group *group,
                     uint32_t owners[MAX_OWNERS])
{
    size_t count = read_set(groups, group->key.owners, owners);
    for (size_t i = 0; i < count; i++)
        owners[i] = groups->of_node[groups->patterns.list.items[owners[i]].first_node];
    return count;
}

void groups_free(struct groups *groups)
{
    patterns_free(&groups->patterns);
    vec_free(&groups->list);
    memory_free(groups->of_node);
    memory_free(groups->of_share);
    intern_free(&groups->owner_sets);
}
