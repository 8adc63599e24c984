#include "common/graph/holders.h"

#include <string.h>

#define MAX_OWNERS 8
#define MAX_DEPTH 128
#define FOLD_REACH 24
/* A holder has a row of its own if it retains this share of the heap, and at least this much. */
#define LEAST_SHARE 50000
#define LEAST_BYTES (2 * KIB)

struct group_key {
    uint32_t parent;
    uint32_t pattern;
    uint32_t owners; /* in `owner_sets`, or NONE */
};

/* A holder, before the small ones are gathered. */
struct group {
    struct group_key key;
    uint32_t holder;
    uint32_t others; /* the holder that gathers its small children */
    uint8_t depth;
    bool kept;
    uint64_t weight;
};

struct builder {
    const struct holder_input *input;
    const struct labelled_graph *labelled;
    struct holders *holders;
    struct patterns patterns;
    uint32_t *position;   /* by node: its place in the dominators' order */
    uint32_t *last_group; /* by pattern: a guess at the next node's group */
    struct intern_table owner_sets;
    struct intern_table keys;
    VEC(struct group) groups;
    uint32_t top_others;
};

static const struct pattern *pattern_of(const struct builder *builder, uint32_t node)
{
    return &builder->patterns.list.items[builder->patterns.of_node[node]];
}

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

/* The set of anchors of the node's referrers, if there are several; otherwise NONE. */
static uint32_t find_owners(struct builder *builder, uint32_t node)
{
    const struct graph *reverse = builder->input->reverse;
    uint8_t garbage = pattern_of(builder, node)->flags & PATTERN_GARBAGE;
    uint32_t owners[MAX_OWNERS];
    size_t count = 0;
    for (uint32_t edge = reverse->first[node]; edge < reverse->first[node + 1]; edge++) {
        uint32_t source = reverse->target[edge];
        const struct pattern *pattern = pattern_of(builder, source);
        bool points_back = builder->position[source] - builder->position[node] <
                           builder->input->subtree_length[node];
        if (graph_edge_keeps_alive(reverse, edge) && !points_back &&
            (pattern->flags & PATTERN_GARBAGE) == garbage)
            count = insert_owner(owners, count, pattern->anchor);
    }
    return count > 1 ? intern_bytes(&builder->owner_sets, owners, count * sizeof *owners) : NONE;
}

/* A further link of a chain belongs with the first, as does what a sealed node holds. */
static uint32_t find_enclosing(const struct builder *builder, struct group_key key)
{
    int reach = builder->patterns.list.items[key.pattern].is_chain ? FOLD_REACH : 1;
    for (uint32_t at = key.parent; at != NONE && reach-- > 0;
         at = builder->groups.items[at].key.parent)
        if (builder->groups.items[at].key.pattern == key.pattern ||
            builder->groups.items[at].depth == MAX_DEPTH)
            return at;
    return NONE;
}

static uint32_t find_group(struct builder *builder, struct group_key key)
{
    uint32_t *last = &builder->last_group[key.pattern];
    if (*last < builder->groups.count &&
        !memcmp(&builder->groups.items[*last].key, &key, sizeof key))
        return *last;
    *last = intern_bytes(&builder->keys, &key, sizeof key);
    if (*last == builder->groups.count) {
        uint8_t depth = key.parent != NONE ? builder->groups.items[key.parent].depth + 1 : 0;
        vec_push(&builder->groups, (struct group){.key = key, .others = NONE, .depth = depth});
    }
    return *last;
}

/* A namespace goes with its owner even if functions refer to it too, as to a module's. */
static uint32_t group_for(struct builder *builder, uint32_t node)
{
    const struct labelled_graph *labelled = builder->labelled;
    const uint32_t *group_of = builder->holders->of_node;
    uint32_t parent = labelled->paths->parent[node];
    const struct pattern *pattern = pattern_of(builder, node);
    uint32_t dominator = pattern->step.form == LABEL_NAMESPACE && parent != PATH_START
                             ? parent
                             : builder->input->dominators->parent[node];
    struct group_key key = {NONE, builder->patterns.of_node[node], NONE};
    if (dominator != NONE)
        key.parent = group_of[patterns_skip_namespace(labelled, dominator)];
    uint32_t enclosing = find_enclosing(builder, key);
    if (enclosing != NONE)
        return enclosing;
    if (parent != dominator && parent != PATH_START &&
        !(pattern->flags & (PATTERN_VARIABLE | PATTERN_OVERHEAD)))
        key.owners = find_owners(builder, node);
    return find_group(builder, key);
}

static void keep(struct builder *builder, uint32_t group)
{
    for (; group != NONE && !builder->groups.items[group].kept;
         group = builder->groups.items[group].key.parent)
        builder->groups.items[group].kept = true;
}

/* Sets `groups` to those of a group's owners, and returns how many they are. */
static size_t owner_groups(const struct builder *builder, const struct group *group,
                           uint32_t groups[MAX_OWNERS])
{
    if (group->key.owners == NONE)
        return 0;
    intern_read(&builder->owner_sets, group->key.owners, groups);
    size_t count = intern_length(&builder->owner_sets, group->key.owners) / sizeof *groups;
    for (size_t i = 0; i < count; i++)
        groups[i] = builder->holders->of_node[builder->patterns.list.items[groups[i]].first_node];
    return count;
}

/* A container that a variable names is kept however small, as it may be large in the next
 * snapshot. */
static void choose_kept(struct builder *builder)
{
    const struct holder_input *input = builder->input;
    struct group *groups = builder->groups.items;
    uint64_t total = 0;
    for (uint32_t node = 0; node < input->reverse->node_count; node++) {
        groups[builder->holders->of_node[node]].weight +=
            input->size[node] + (input->native != NULL ? input->native[node] : 0);
        total += input->size[node];
    }
    for (uint32_t id = (uint32_t)builder->groups.count; id-- > 0;) {
        const struct pattern *pattern = &builder->patterns.list.items[groups[id].key.pattern];
        if (groups[id].key.parent != NONE)
            groups[groups[id].key.parent].weight += groups[id].weight;
        bool is_large = groups[id].weight >= MAX(total / LEAST_SHARE, LEAST_BYTES);
        uint8_t traits = builder->labelled->types[pattern->step.type].traits;
        if (is_large || ((pattern->flags & PATTERN_VARIABLE) && (traits & TRAIT_CONTAINER)))
            keep(builder, id);
        uint32_t owners[MAX_OWNERS];
        for (size_t i = is_large ? owner_groups(builder, &groups[id], owners) : 0; i-- > 0;)
            keep(builder, owners[i]);
    }
}

static uint32_t add_holder(struct holders *holders, struct holder holder)
{
    holder.example = NONE;
    vec_push(&holders->list, holder);
    return (uint32_t)holders->list.count - 1;
}

static uint32_t place_of_variable(const struct labelled_graph *labelled,
                                  const struct pattern *pattern)
{
    uint32_t node = pattern->first_node;
    if (!(pattern->flags & PATTERN_VARIABLE))
        return 0;
    if (labelled->paths->parent[node] == PATH_START)
        return labelled->starts[labelled->paths->edge[node]].detail;
    return labelled->detail[patterns_skip_namespace(labelled, labelled->paths->parent[node])];
}

static uint32_t holder_for_kept(struct builder *builder, const struct group *group, uint32_t parent)
{
    const struct pattern *pattern = &builder->patterns.list.items[group->key.pattern];
    return add_holder(builder->holders,
                      (struct holder){.parent = parent,
                                      .route = patterns_route(builder->labelled, &builder->patterns,
                                                              group->key.pattern),
                                      .type = pattern->step.type,
                                      .form = pattern->step.form,
                                      .flags = pattern->flags,
                                      .place = place_of_variable(builder->labelled, pattern)});
}

static uint32_t holder_for_others(struct builder *builder, uint32_t parent)
{
    struct holder holder = {.parent = parent,
                            .route = NONE,
                            .type = NONE,
                            .form = LABEL_EACH,
                            .flags = PATTERN_OVERHEAD};
    if (parent != NONE) {
        const struct holder *above = &builder->holders->list.items[parent];
        holder.route = above->route;
        holder.flags = above->flags & (PATTERN_INHERITED | PATTERN_OVERHEAD);
    }
    holder.flags |= HOLDER_IS_OTHER | PATTERN_PLURAL;
    holder.route = routes_extend(builder->labelled->routes, holder.route,
                                 (struct hop){parent != NONE ? HOP_INTERNAL : HOP_ORIGIN, "other"});
    return add_holder(builder->holders, holder);
}

static void make_holders(struct builder *builder)
{
    struct group *groups = builder->groups.items;
    vec_each (group, &builder->groups) {
        struct group *above = group->key.parent != NONE ? &groups[group->key.parent] : NULL;
        uint32_t parent = above != NULL ? above->holder : NONE;
        uint32_t *others = above != NULL ? &above->others : &builder->top_others;
        if (group->kept) {
            group->holder = holder_for_kept(builder, group, parent);
        } else if (above != NULL && !above->kept) {
            group->holder = parent;
        } else {
            if (*others == NONE)
                *others = holder_for_others(builder, parent);
            group->holder = *others;
        }
    }
    vec_each (group, &builder->groups) {
        uint32_t owners[MAX_OWNERS];
        for (size_t i = group->kept ? owner_groups(builder, group, owners) : 0; i-- > 0;) {
            builder->holders->list.items[group->holder].flags |= HOLDER_IS_JOINT;
            vec_push(&builder->holders->owners,
                     (struct holder_owner){group->holder, groups[owners[i]].holder});
        }
    }
}

static void count_node(const struct builder *builder, uint32_t node, struct holder *holder)
{
    const struct holder_input *input = builder->input;
    const struct labelled_graph *labelled = builder->labelled;
    holder->count++;
    holder->size += input->size[node];
    holder->native += input->native != NULL ? input->native[node] : 0;
    if (holder->example == NONE || input->retained[node] > input->retained[holder->example])
        holder->example = node;
    if (holder->type == NONE)
        return;
    const struct type_facts *type = &labelled->types[labelled->type[node]];
    if ((type->traits & TRAIT_CONTAINER) && type->merged == holder->type &&
        input->length[node] <= UINT32_MAX)
        holder->entries += input->length[node];
    const struct pattern *pattern = pattern_of(builder, node);
    if (pattern->is_chain)
        holder->folded +=
            builder->patterns
                .of_node[patterns_skip_namespace(labelled, labelled->paths->parent[node])] !=
            pattern->step.parent;
}

static void count_nodes(struct builder *builder)
{
    struct holders *holders = builder->holders;
    for (uint32_t node = 0; node < builder->input->reverse->node_count; node++) {
        holders->of_node[node] = builder->groups.items[holders->of_node[node]].holder;
        count_node(builder, node, &holders->list.items[holders->of_node[node]]);
    }
    for (size_t id = holders->list.count; id-- > 0;) {
        struct holder *holder = &holders->list.items[id];
        holder->retained += holder->size;
        if (holder->parent != NONE) {
            holders->list.items[holder->parent].retained += holder->retained;
            holders->list.items[holder->parent].native += holder->native;
        }
    }
}

void holders_compute(const struct holder_input *input, struct holders *holders)
{
    const struct labelled_graph *labelled = &input->labelled;
    struct budget *budget = labelled->budget;
    uint32_t nodes = labelled->graph->node_count;
    *holders = (struct holders){.of_node = NEW_ARRAY(budget, uint32_t, nodes)};
    struct builder builder = {input, labelled, holders, .groups.budget = budget,
                              .top_others = NONE};
    intern_init(&builder.owner_sets, budget);
    intern_init(&builder.keys, budget);
    patterns_compute(labelled, &builder.patterns);
    builder.last_group = NEW_ARRAY(budget, uint32_t, builder.patterns.list.count);
    builder.position = NEW_ARRAY(budget, uint32_t, nodes);
    for (uint32_t i = 0; i < input->dominators->count; i++)
        builder.position[input->dominators->order[i]] = i;

    /* A node's dominator is on its best path, and so has its group already. */
    for (uint32_t i = 0; i < labelled->paths->count; i++)
        holders->of_node[labelled->paths->order[i]] =
            group_for(&builder, labelled->paths->order[i]);
    choose_kept(&builder);
    make_holders(&builder);
    count_nodes(&builder);

    patterns_free(&builder.patterns);
    memory_free(builder.position);
    memory_free(builder.last_group);
    intern_free(&builder.owner_sets);
    intern_free(&builder.keys);
    vec_free(&builder.groups);
}

void holders_free(struct holders *holders)
{
    vec_free(&holders->list);
    vec_free(&holders->owners);
    memory_free(holders->of_node);
    holders->of_node = NULL;
}
