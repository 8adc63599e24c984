#include "common/graph/holders.h"

#include "common/graph/groups.h"

/* Beyond so many large holders, it takes more to be one. Up to there the size of the heap plays no
 * part, so that what has not changed has the same holder in every snapshot. */
#define MOST_LARGE 100000

struct builder {
    const struct holder_input *input;
    const struct labelled_graph *labelled;
    struct holders *holders;
    struct groups groups;
    struct map top_others; /* by route */
    uint32_t *votes;       /* by holder */
};

static void keep(struct builder *builder, uint32_t group)
{
    for (; group != NONE && !builder->groups.list.items[group].kept;
         group = builder->groups.list.items[group].key.parent)
        builder->groups.list.items[group].kept = true;
}

static void weigh_groups(struct builder *builder)
{
    const struct holder_input *input = builder->input;
    struct group *groups = builder->groups.list.items;
    for (uint32_t node = 0; node < input->reverse->node_count; node++)
        groups[builder->groups.of_node[node]].weight +=
            input->size[node] + (input->native != NULL ? input->native[node] : 0);
    for (size_t id = 0; id < input->shares->list.count; id++)
        groups[builder->groups.of_share[id]].weight += input->shares->list.items[id].native.bytes;
    for (size_t id = builder->groups.list.count; id-- > 0;)
        if (groups[id].key.parent != NONE)
            groups[groups[id].key.parent].weight += groups[id].weight;
}

static uint64_t least_large(const struct groups *groups)
{
    for (uint64_t least = HOLDER_LEAST_BYTES;; least *= 2) {
        size_t large = 0;
        vec_each (group, &groups->list)
            large += group->weight >= least;
        if (large <= MOST_LARGE || least > UINT64_MAX / 2)
            return least;
    }
}

/* A container that a variable names is kept however small, as it may be large in the next
 * snapshot. */
static void choose_kept(struct builder *builder)
{
    struct group *groups = builder->groups.list.items;
    uint64_t least = least_large(&builder->groups);
    for (uint32_t id = (uint32_t)builder->groups.list.count; id-- > 0;) {
        const struct pattern *pattern =
            &builder->groups.patterns.list.items[groups[id].key.pattern];
        bool is_large = groups[id].weight >= least;
        uint8_t traits = builder->labelled->types[pattern->step.type].traits;
        if (is_large || groups[id].key.given != NONE ||
            ((pattern->flags & PATTERN_VARIABLE) && (traits & TRAIT_CONTAINER)))
            keep(builder, id);
        uint32_t owners[MAX_OWNERS];
        for (size_t i = is_large ? groups_owners(&builder->groups, &groups[id], owners) : 0;
             i-- > 0;)
            keep(builder, owners[i]);
    }
}

static uint32_t add_holder(struct holders *holders, struct holder holder)
{
    holder.example = holder.referent = NONE;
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
    const struct pattern *pattern = &builder->groups.patterns.list.items[group->key.pattern];
    return add_holder(
        builder->holders,
        (struct holder){.parent = parent,
                        .route = patterns_route(builder->labelled, &builder->groups.patterns,
                                                group->key.pattern),
                        .type = pattern->step.type,
                        .form = pattern->step.form,
                        .flags = pattern->flags,
                        .place = place_of_variable(builder->labelled, pattern)});
}

/* `route` is the pattern that it gathers below, or NONE. */
static uint32_t holder_for_others(struct builder *builder, uint32_t parent, uint32_t route,
                                  uint32_t flags)
{
    struct hop hop = {route != NONE ? HOP_INTERNAL : HOP_ORIGIN, "other"};
    flags &= PATTERN_INHERITED | PATTERN_OVERHEAD;
    return add_holder(builder->holders,
                      (struct holder){.parent = parent,
                                      .route = routes_extend(builder->labelled->routes, route, hop),
                                      .type = NONE,
                                      .form = LABEL_EACH,
                                      .flags = flags | HOLDER_IS_OTHER | PATTERN_PLURAL});
}

/* Small groups that nothing dominates are gathered by where their paths start: in the modules, in
 * the threads, or at one of the origins such as <C code>. */
static uint32_t gather_at_top(struct builder *builder, const struct group *group)
{
    struct routes *routes = builder->labelled->routes;
    const struct pattern *start = &builder->groups.patterns.list.items[group->key.pattern];
    while (start->step.parent != NONE)
        start = &builder->groups.patterns.list.items[start->step.parent];
    uint32_t route = routes_get(routes, start->step.label)->start;
    enum hop_kind kind = routes_get(routes, route)->hop.kind;
    if (kind != HOP_ORIGIN)
        route = kind == HOP_THREAD ? routes_extend(routes, NONE, (struct hop){kind, "*"}) : NONE;
    uint32_t flags = start->flags & (PATTERN_GARBAGE | PATTERN_EXTERNAL);
    uint32_t *others = map_entry(&builder->top_others, route);
    if (*others == NONE)
        *others = holder_for_others(builder, NONE, route, flags != 0 ? flags : PATTERN_OVERHEAD);
    return *others;
}

static uint32_t gather_below(struct builder *builder, struct group *above)
{
    const struct holder *parent = &builder->holders->list.items[above->holder];
    if (above->kept && above->others == NONE)
        above->others = holder_for_others(builder, above->holder, parent->route, parent->flags);
    return above->kept ? above->others : above->holder;
}

static void make_holders(struct builder *builder)
{
    struct group *groups = builder->groups.list.items;
    vec_each (group, &builder->groups.list) {
        struct group *above = group->key.parent != NONE ? &groups[group->key.parent] : NULL;
        if (group->kept)
            group->holder =
                holder_for_kept(builder, group, above != NULL ? above->holder : group->key.given);
        else
            group->holder =
                above != NULL ? gather_below(builder, above) : gather_at_top(builder, group);
    }
    vec_each (group, &builder->groups.list) {
        uint32_t owners[MAX_OWNERS];
        for (size_t i = group->kept ? groups_owners(&builder->groups, group, owners) : 0;
             i-- > 0;) {
            builder->holders->list.items[group->holder].flags |= HOLDER_IS_JOINT;
            vec_push(&builder->holders->owners,
                     (struct holder_owner){group->holder, groups[owners[i]].holder});
        }
    }
}

/* Boyer and Moore's vote, which finds a majority if there is one. */
static void vote(uint32_t *leader, uint32_t *lead, uint32_t choice)
{
    if (*lead == 0)
        *leader = choice;
    *lead = *leader == choice ? *lead + 1 : *lead - 1;
}

static void count_node(const struct builder *builder, uint32_t node, struct holder *holder)
{
    const struct holder_input *input = builder->input;
    const struct labelled_graph *labelled = builder->labelled;
    holder->count++;
    holder->size += input->size[node];
    uint64_t native = input->native != NULL ? input->native[node] : 0;
    if (native > 0)
        native_add(
            &holder->native,
            (struct native_bytes){
                native, .estimated = input->flags[node] & input->estimated_flag ? native : 0});
    if (holder->example == NONE ||
        holder_input_weight(input, node) > holder_input_weight(input, holder->example))
        holder->example = node;
    bool is_scope = holder->type != NONE && (labelled->types[holder->type].traits & TRAIT_SCOPE);
    if (is_scope) /* Among ten thousand classes that one function made, the biggest can be some
                     library's. */
        vote(&holder->detail, &builder->votes[holder - builder->holders->list.items],
             labelled->detail[node]);
    else if (holder->example == node)
        holder->detail = labelled->detail[node];
    if (holder->type == NONE)
        return;
    const struct type_facts *type = &labelled->types[labelled->type[node]];
    if ((type->traits & TRAIT_CONTAINER) && type->merged == holder->type &&
        labelled->length[node] <= UINT32_MAX)
        holder->entries += labelled->length[node];
    const struct pattern *pattern = groups_pattern_of(&builder->groups, node);
    if (pattern->is_chain)
        holder->folded +=
            builder->groups.patterns
                .of_node[patterns_skip_namespace(labelled, labelled->paths->parent[node])] !=
            pattern->step.parent;
}

/* Takes over the groups' array by node. */
static void count_nodes(struct builder *builder)
{
    struct holders *holders = builder->holders;
    struct groups *groups = &builder->groups;
    const struct shares *shares = builder->input->shares;
    builder->votes = NEW_ARRAY(NULL, uint32_t, holders->list.count);
    holders->of_node = groups->of_node;
    groups->of_node = NULL;
    for (uint32_t node = 0; node < builder->input->reverse->node_count; node++) {
        holders->of_node[node] = groups->list.items[holders->of_node[node]].holder;
        count_node(builder, node, &holders->list.items[holders->of_node[node]]);
    }
    for (size_t id = 0; id < shares->list.count; id++)
        native_add(&holders->list.items[groups->list.items[groups->of_share[id]].holder].native,
                   shares->list.items[id].native);
}

static void find_referents(const struct graph *graph, struct holders *holders)
{
    AUTO_FREE uint32_t *leads = NEW_ARRAY(NULL, uint32_t, holders->list.count);
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
            if (graph->form[edge] == edge_form(EDGE_WEAK, LABEL_INTERNAL))
                vote(&holders->list.items[holders->of_node[node]].referent,
                     &leads[holders->of_node[node]], holders->of_node[graph->target[edge]]);
    for (size_t id = 0; id < holders->list.count; id++)
        if (leads[id] <= holders->list.items[id].count / 2)
            holders->list.items[id].referent = NONE;
}

static void sum_upwards(struct holders *holders)
{
    vec_each (holder, &holders->list)
        holder->flags |= native_is_estimated(holder->native) ? HOLDER_IS_ESTIMATED : 0;
    for (size_t id = holders->list.count; id-- > 0;) {
        struct holder *holder = &holders->list.items[id];
        holder->retained += holder->size;
        if (holder->parent != NONE) {
            holders->list.items[holder->parent].retained += holder->retained;
            native_add(&holders->list.items[holder->parent].native, holder->native);
        }
    }
}

void holders_compute(const struct holder_input *input, struct holders *holders)
{
    *holders = (struct holders){0};
    for (size_t i = 0; i < input->given_count; i++)
        add_holder(holders, input->given[i]);
    struct builder builder = {input, &input->labelled, holders, .top_others = {0}};
    groups_compute(&builder.groups, input);
    weigh_groups(&builder);
    choose_kept(&builder);
    make_holders(&builder);
    count_nodes(&builder);
    find_referents(input->labelled.graph, holders);
    sum_upwards(holders);
    groups_free(&builder.groups);
    map_free(&builder.top_others);
    memory_free(builder.votes);
}

void holders_free(struct holders *holders)
{
    vec_free(&holders->list);
    vec_free(&holders->owners);
    memory_free(holders->of_node);
    holders->of_node = NULL;
}
