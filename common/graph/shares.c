#include "common/graph/shares.h"

#include "common/map.h"

/* Where a node, or all the users of a share, are in the two orders. */
struct span {
    uint32_t first_position; /* in the dominators' */
    uint32_t last_position;
    uint32_t rank; /* the least in the paths' */
    uint32_t share;
};

typedef VEC(struct span) vec_span;

/* Few nodes are users, so only those get a span. */
static void span_nodes(const struct shares *shares, const struct shares_input *input,
                       struct map *span_of, vec_span *spans)
{
    AUTO_FREE bool *is_user = NEW_ARRAY(spans->budget, bool, input->node_count);
    vec_each (user, &shares->users)
        if (*user < input->node_count)
            is_user[*user] = true;
    for (uint32_t at = 0; at < input->node_count; at++) {
        if (is_user[input->dominators->order[at]]) {
            *map_entry(span_of, input->dominators->order[at]) = (uint32_t)spans->count;
            vec_push(spans, (struct span){at, at, 0, NONE});
        }
    }
    for (uint32_t rank = 0; rank < input->node_count; rank++)
        if (is_user[input->path_order[rank]])
            spans->items[map_get(span_of, input->path_order[rank])].rank = rank;
}

/* The shares' spans follow the nodes'. */
static void span_shares(struct shares *shares, const struct shares_input *input,
                        const struct map *span_of, vec_span *spans)
{
    size_t first = spans->count;
    for (uint32_t id = 0; id < shares->list.count; id++) {
        struct share *share = &shares->list.items[id];
        uint32_t *users = shares->users.items + share->first_user;
        struct span all = {UINT32_MAX, 0, UINT32_MAX, id};
        uint32_t kept = 0;
        for (int takes_garbage = 0; takes_garbage <= 1 && kept == 0; takes_garbage++) {
            for (uint32_t i = 0; i < share->user_count; i++) {
                struct span user = spans->items[users[i] < input->node_count
                                                    ? map_get(span_of, users[i])
                                                    : first + (users[i] - input->node_count)];
                if (user.rank >= input->first_garbage && !takes_garbage)
                    continue;
                all.first_position = MIN(all.first_position, user.first_position);
                all.last_position = MAX(all.last_position, user.last_position);
                all.rank = MIN(all.rank, user.rank);
                users[kept++] = users[i];
            }
        }
        share->user_count = kept;
        share->example = input->path_order[all.rank];
        vec_push(spans, all);
    }
}

static int compare_ends(const void *left, const void *right)
{
    return COMPARE(((const struct span *)left)->last_position,
                   ((const struct span *)right)->last_position);
}

/* One walk down the tree, with the way to the current node at hand. What dominates a span is the
 * deepest node on the way to its last position that is not after its first. */
static void find_dominators(struct shares *shares, const struct shares_input *input,
                            const vec_span *spans)
{
    const uint32_t *order = input->dominators->order;
    AUTO_VEC vec_u32 way = {.budget = spans->budget};
    uint32_t next = 0;
    vec_each (span, spans) {
        for (; next <= span->last_position; next++) {
            while (way.count > 0 &&
                   *vec_last(&way) + input->subtree_length[order[*vec_last(&way)]] <= next)
                way.count--;
            vec_push(&way, next);
        }
        size_t low = 0;
        for (size_t high = way.count; low < high;) {
            size_t middle = (low + high) / 2;
            if (way.items[middle] <= span->first_position)
                low = middle + 1;
            else
                high = middle;
        }
        if (span->share != NONE)
            shares->list.items[span->share].dominator = low > 0 ? order[way.items[low - 1]] : NONE;
    }
}

void shares_resolve(struct shares *shares, const struct shares_input *input, struct budget *budget)
{
    if (shares->list.count == 0)
        return;
    AUTO_MAP span_of = {.budget = budget};
    AUTO_VEC vec_span spans = {.budget = budget};
    span_nodes(shares, input, &span_of, &spans);
    span_shares(shares, input, &span_of, &spans);
    vec_sort(&spans, compare_ends);
    find_dominators(shares, input, &spans);
}

void shares_free(struct shares *shares)
{
    vec_free(&shares->list);
    vec_free(&shares->users);
}
