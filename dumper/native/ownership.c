#include "dumper/native/ownership.h"

#include <string.h>

/* A way's cost is the sum of its links'. Each kind outweighs any likely number of the one before.
 * The sure ones all cost the same, so that objects of one type, whose ways are alike, tie. */
enum cost_kind {
    COST_SURE,
    COST_DOUBTFUL,
    COST_FAINT,
    COST_KINDS,
};

#define COST_BITS 24
#define UNREACHED UINT64_MAX

struct judge {
    struct ownership *ownership;
    struct budget *budget;
    uint32_t first_root;
    uint32_t first_sharing;
    const bool *is_bound;
    uint64_t *cost; /* by node: of the surest way to it */
};

/* A pointer, as it is or turned round. */
struct link {
    uint32_t from;
    uint32_t to;
    enum grade grade;
    bool is_inside; /* a structure */
};

/* Goes through the links out of a node, or into it. */
struct link_cursor {
    const struct judge *judge;
    uint32_t node;
    bool is_outward;
    bool is_turned; /* those come last */
    uint32_t next;
};

static bool link_next(struct link_cursor *cursor, struct link *link)
{
    const struct judge *judge = cursor->judge;
    const struct ownership *ownership = judge->ownership;
    uint32_t node = cursor->node;
    for (;;) {
        const struct graph *graph =
            cursor->is_outward != cursor->is_turned ? ownership->graph : &ownership->reverse;
        uint32_t edge = graph->first[node] + cursor->next++;
        if (edge == graph->first[node + 1]) {
            if (cursor->is_turned)
                return false;
            cursor->is_turned = true;
            cursor->next = 0;
            continue;
        }
        uint32_t other = graph->target[edge];
        enum grade grade = grade_of(graph->form[edge]);
        bool is_inside = ownership->structure[other] == ownership->structure[node];
        bool leads_back = is_inside && (graph->form[edge] & FORM_ONE_OF_MANY);
        *link = (struct link){cursor->is_outward ? node : other, cursor->is_outward ? other : node,
                              leads_back && !cursor->is_turned ? MAX(grade, GRADE_DOUBTFUL) : grade,
                              is_inside};
        if ((leads_back || !cursor->is_turned) &&
            (grade == GRADE_BINDING || !judge->is_bound[link->to]))
            return true;
    }
}

static enum cost_kind cost_kind_of(enum grade grade)
{
    return grade == GRADE_FAINT ? COST_FAINT : grade > GRADE_PLAIN ? COST_DOUBTFUL : COST_SURE;
}

static uint64_t cost_after(const struct judge *judge, const struct link *link)
{
    uint64_t cost;
    uint64_t step = (uint64_t)1 << COST_BITS * cost_kind_of(link->grade);
    return __builtin_add_overflow(judge->cost[link->from], step, &cost) ? UNREACHED : cost;
}

struct queue {
    vec_u32 nodes;
    size_t next;
};

/* Dijkstra's search. With so few costs, a plain queue for each stays in order. A node that has
 * since been offered a surer way stands in an earlier queue too, and is done by its turn here. */
static uint32_t take_cheapest(const struct judge *judge, struct queue queues[COST_KINDS],
                              const bool *is_done)
{
    struct queue *best = NULL;
    for (struct queue *queue = queues; queue < queues + COST_KINDS; queue++) {
        while (queue->next < queue->nodes.count && is_done[queue->nodes.items[queue->next]])
            queue->next++;
        if (queue->next < queue->nodes.count &&
            (best == NULL || judge->cost[queue->nodes.items[queue->next]] <
                                 judge->cost[best->nodes.items[best->next]]))
            best = queue;
    }
    return best != NULL ? best->nodes.items[best->next] : NONE;
}

static void find_costs(struct judge *judge)
{
    uint32_t count = judge->ownership->graph->node_count;
    AUTO_FREE bool *is_done = NEW_ARRAY(judge->budget, bool, count);
    struct queue queues[COST_KINDS] = {0};
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        queues[kind].nodes.budget = judge->budget;
    memset(judge->cost, 0xff, judge->first_root * sizeof *judge->cost);
    for (uint32_t root = judge->first_root; root < count; root++)
        vec_push(&queues[COST_SURE].nodes, root);
    for (uint32_t node; (node = take_cheapest(judge, queues, is_done)) != NONE;) {
        is_done[node] = true;
        struct link_cursor cursor = {judge, node, .is_outward = true};
        for (struct link link; link_next(&cursor, &link);) {
            if (cost_after(judge, &link) < judge->cost[link.to]) {
                judge->cost[link.to] = cost_after(judge, &link);
                vec_push(&queues[cost_kind_of(link.grade)].nodes, link.to);
            }
        }
    }
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        vec_free(&queues[kind].nodes);
}

static bool is_surest(const struct judge *judge, const struct link *link)
{
    return judge->cost[link->to] != UNREACHED && cost_after(judge, link) == judge->cost[link->to];
}

/* These links have no cycle: a regular one leads on to a later structure, and the others to a
 * higher cost. */
static bool counts(const struct judge *judge, const struct link *link)
{
    return is_surest(judge, link) ||
           (link->grade == GRADE_REGULAR && !link->is_inside &&
            judge->cost[link->from] != UNREACHED &&
            judge->cost[link->from] >> COST_BITS == judge->cost[link->to] >> COST_BITS);
}

static uint32_t share_of(struct judge *judge, vec_u32 *users)
{
    struct ownership *ownership = judge->ownership;
    vec_sort(users, compare_u32);
    size_t distinct = 1;
    vec_each (user, users)
        if (*user != users->items[distinct - 1])
            users->items[distinct++] = *user;
    if (distinct == 1)
        return users->items[0];
    return ownership->graph->node_count +
           intern_bytes(&ownership->shares, users->items, distinct * sizeof *users->items);
}

/* A library that is nearer keeps its global tables, though objects point to them too. But not by a
 * pointer that may be stale, against a regular one. `users` is scratch. */
static uint32_t choose_owner(struct judge *judge, uint32_t piece, vec_u32 *users)
{
    uint32_t other = NONE;
    bool other_is_firm = false;
    bool object_is_surest = false;
    users->count = 0;
    struct link_cursor cursor = {judge, piece, .is_outward = false};
    for (struct link link; link_next(&cursor, &link);) {
        if (link.grade == GRADE_HELD)
            return link.from;
        if (!counts(judge, &link))
            continue;
        uint32_t owner = judge->ownership->owner[link.from];
        if (owner >= judge->first_sharing) {
            object_is_surest |= is_surest(judge, &link);
            if (users->count == 0 || *vec_last(users) != owner)
                vec_push(users, owner);
        } else if (is_surest(judge, &link)) {
            other = MIN(other, owner);
            other_is_firm |= link.grade <= GRADE_REGULAR || link.from >= judge->first_root;
        }
    }
    return object_is_surest || (users->count > 0 && !other_is_firm) ? share_of(judge, users)
                                                                    : other;
}

/* A piece is ready when all that count for it have their owners. */
static void find_owners(struct judge *judge)
{
    struct ownership *ownership = judge->ownership;
    uint32_t count = ownership->graph->node_count;
    AUTO_FREE uint32_t *waiting = NEW_ARRAY(judge->budget, uint32_t, count);
    AUTO_VEC vec_u32 ready = {.budget = judge->budget};
    AUTO_VEC vec_u32 users = {.budget = judge->budget};
    for (uint32_t node = 0; node < count; node++) {
        struct link_cursor cursor = {judge, node, .is_outward = true};
        for (struct link link; judge->cost[node] != UNREACHED && link_next(&cursor, &link);)
            waiting[link.to] += counts(judge, &link);
        ownership->owner[node] = node >= judge->first_root ? node : NONE;
        if (node >= judge->first_root)
            vec_push(&ready, node);
    }
    while (ready.count > 0) {
        struct link_cursor cursor = {judge, vec_pop(&ready), .is_outward = true};
        for (struct link link; link_next(&cursor, &link);) {
            if (counts(judge, &link) && --waiting[link.to] == 0) {
                ownership->owner[link.to] = choose_owner(judge, link.to, &users);
                vec_push(&ready, link.to);
            }
        }
    }
}

void ownership_compute(struct ownership *ownership, const struct graph *graph, uint32_t first_root,
                       uint32_t first_sharing, struct budget *budget)
{
    uint32_t count = graph->node_count;
    AUTO_FREE bool *is_bound = NEW_ARRAY(budget, bool, count);
    *ownership = (struct ownership){graph, .structure = graph_components(graph, is_bound, budget)};
    for (uint32_t edge = graph->first[first_root]; edge < graph_edge_count(graph); edge++)
        is_bound[graph->target[edge]] |= grade_of(graph->form[edge]) == GRADE_BINDING;
    graph_reverse(graph, budget, &ownership->reverse);
    memory_free(ownership->reverse.label);
    ownership->reverse.label = NULL;
    intern_init(&ownership->shares, budget);
    AUTO_FREE uint64_t *cost = NEW_ARRAY(budget, uint64_t, count);
    struct judge judge = {ownership, budget, first_root, first_sharing, is_bound, cost};
    find_costs(&judge);
    ownership->owner = NEW_ARRAY(budget, uint32_t, count);
    find_owners(&judge);
    ownership->is_sure = NEW_ARRAY(budget, bool, count);
    for (uint32_t node = 0; node < count; node++)
        ownership->is_sure[node] = cost[node] >> COST_BITS == 0;
}

size_t ownership_user_count(const struct ownership *ownership, uint32_t share)
{
    return intern_length(&ownership->shares, share - ownership->graph->node_count) /
           sizeof(uint32_t);
}

uint32_t ownership_user(const struct ownership *ownership, uint32_t share, size_t number)
{
    const char *users = intern_text(&ownership->shares, share - ownership->graph->node_count);
    uint32_t user;
    memcpy(&user, users + number * sizeof user, sizeof user);
    return user;
}

void ownership_free(struct ownership *ownership)
{
    graph_free(&ownership->reverse);
    memory_free(ownership->structure);
    memory_free(ownership->owner);
    memory_free(ownership->is_sure);
    intern_free(&ownership->shares);
    *ownership = (struct ownership){0};
}
