/* The Semi-NCA algorithm. Apart from `number`, every array is indexed by depth-first number. The
 * root of all roots has number 1, and 0 means "not reached". */
#include "common/graph/dominators.h"

#include <string.h>

#define TOP 1

struct link {
    uint32_t ancestor; /* in the forest of finished nodes, shortened by path compression */
    uint32_t lowest;   /* the least semidominator on the way there */
};

struct solver {
    const struct graph *graph;
    const struct graph *reverse;
    struct budget *budget;
    uint32_t *number; /* by node */
    uint32_t *node;
    uint32_t *parent; /* in the search tree, and in the end in the dominator tree */
    uint32_t *semi;
    uint32_t last;
    uint32_t last_early; /* the last number that `roots` reach */
    uint64_t steps;
};

struct visit {
    uint32_t node;
    uint32_t edge;
};

static void give_number(struct solver *solver, uint32_t node, uint32_t parent)
{
    uint32_t number = ++solver->last;
    solver->number[node] = number;
    solver->node[number] = node;
    solver->parent[number] = solver->semi[number] = parent;
}

static void search_from(struct solver *solver, const vec_u32 *roots)
{
    const struct graph *graph = solver->graph;
    AUTO_VEC VEC(struct visit) path = {.budget = solver->budget};
    vec_each (root, roots) {
        if (solver->number[*root] == 0) {
            give_number(solver, *root, TOP);
            vec_push(&path, (struct visit){*root, graph->first[*root]});
        }
        solver->semi[solver->number[*root]] = TOP;
        while (path.count > 0) {
            struct visit *visit = vec_last(&path);
            if (visit->edge == graph->first[visit->node + 1]) {
                path.count--;
                continue;
            }
            uint32_t edge = visit->edge++;
            uint32_t target = graph->target[edge];
            if (solver->number[target] != 0 || !graph_edge_keeps_alive(graph, edge))
                continue;
            give_number(solver, target, solver->number[visit->node]);
            if (graph->first[target] != graph->first[target + 1])
                vec_push(&path, (struct visit){target, graph->first[target]});
        }
    }
}

/* The least semidominator among the finished ancestors of `from`: those numbered above `current`.
 * Halves the path as it goes. */
static uint32_t lowest_above(struct solver *solver, struct link *links, uint32_t from,
                             uint32_t current)
{
    uint32_t lowest = NONE;
    while (from > current) {
        struct link *link = &links[from];
        if (link->ancestor > current) {
            link->lowest = MIN(link->lowest, links[link->ancestor].lowest);
            link->ancestor = links[link->ancestor].ancestor;
        }
        lowest = MIN(lowest, link->lowest);
        from = link->ancestor;
        solver->steps++;
    }
    return lowest;
}

static void find_semidominators(struct solver *solver)
{
    const struct graph *reverse = solver->reverse;
    AUTO_FREE struct link *links = NEW_ARRAY(solver->budget, struct link, solver->last + 1);
    for (uint32_t current = solver->last; current > TOP; current--) {
        uint32_t node = solver->node[current];
        uint32_t limit = current <= solver->last_early ? solver->last_early : solver->last;
        uint32_t semi = solver->semi[current];
        for (uint32_t edge = reverse->first[node]; edge < reverse->first[node + 1]; edge++) {
            uint32_t from = solver->number[reverse->target[edge]];
            if (from == 0 || from > limit || !graph_edge_keeps_alive(reverse, edge))
                continue;
            if (from > current)
                from = lowest_above(solver, links, from, current);
            semi = MIN(semi, from);
        }
        solver->semi[current] = semi;
        links[current] = (struct link){solver->parent[current], semi};
    }
}

struct jump {
    uint32_t to;
    uint32_t depth;
};

/* A node's dominator is the nearest dominator-tree ancestor of its parent that is not numbered
 * above its semidominator. Climbing there link by link is quadratic on a chain whose items are
 * also in a list, which is what an LRU cache is. Skew-binary jumps make each climb logarithmic. */
static void find_dominators(struct solver *solver)
{
    uint32_t *parent = solver->parent;
    AUTO_FREE struct jump *jumps = NEW_ARRAY(solver->budget, struct jump, solver->last + 1);
    jumps[TOP].to = TOP;
    for (uint32_t current = TOP + 1; current <= solver->last; current++) {
        uint32_t semi = solver->semi[current];
        uint32_t above = parent[current];
        for (; above > semi; solver->steps++)
            above = jumps[above].to > semi ? jumps[above].to : parent[above];
        parent[current] = above;
        struct jump near = jumps[above];
        struct jump far = jumps[near.to];
        bool equal_spans = near.depth - far.depth == far.depth - jumps[far.to].depth;
        jumps[current] = (struct jump){equal_spans ? far.to : above, near.depth + 1};
    }
}

void dominators_compute(const struct graph *graph, const struct graph *reverse,
                        const vec_u32 *roots, const vec_u32 *late_roots, struct budget *budget,
                        struct dominators *dominators)
{
    size_t numbers = (size_t)graph->node_count + TOP + 1;
    struct solver solver = {
        .graph = graph,
        .reverse = reverse,
        .budget = budget,
        .number = NEW_ARRAY(budget, uint32_t, graph->node_count),
        .node = NEW_ARRAY(budget, uint32_t, numbers),
        .parent = NEW_ARRAY(budget, uint32_t, numbers),
        .semi = NEW_ARRAY(budget, uint32_t, numbers),
        .last = TOP,
    };
    search_from(&solver, roots);
    solver.last_early = solver.last;
    search_from(&solver, late_roots);
    find_semidominators(&solver);
    find_dominators(&solver);

    solver.node[0] = solver.node[TOP] = NONE;
    for (uint32_t node = 0; node < graph->node_count; node++)
        solver.number[node] = solver.node[solver.parent[solver.number[node]]];
    *dominators = (struct dominators){solver.number, solver.node, solver.last - TOP, solver.steps};
    memmove(solver.node, solver.node + TOP + 1, dominators->count * sizeof(uint32_t));
    memory_free(solver.parent);
    memory_free(solver.semi);
}

uint64_t *dominators_retained(const struct dominators *dominators, const uint64_t *size,
                              uint32_t node_count, struct budget *budget)
{
    uint64_t *retained = NEW_ARRAY(budget, uint64_t, node_count);
    /* Zeros are not written, so that a sparse array takes little memory. */
    for (uint32_t node = 0; node < node_count; node++)
        if (size[node] != 0)
            retained[node] = size[node];
    for (uint32_t i = dominators->count; i-- > 0;) {
        uint32_t node = dominators->order[i];
        if (retained[node] != 0 && dominators->parent[node] != NONE)
            retained[dominators->parent[node]] += retained[node];
    }
    return retained;
}

uint32_t *dominators_sort_by_subtree(struct dominators *dominators, uint32_t node_count,
                                     struct budget *budget)
{
    uint32_t *length = NEW_ARRAY(budget, uint32_t, node_count);
    for (uint32_t i = dominators->count; i-- > 0;) {
        uint32_t node = dominators->order[i];
        length[node]++;
        if (dominators->parent[node] != NONE)
            length[dominators->parent[node]] += length[node];
    }
    uint32_t *sorted = NEW_ARRAY(budget, uint32_t, dominators->count);
    AUTO_FREE uint32_t *next_place = NEW_ARRAY(budget, uint32_t, node_count);
    uint32_t next_top_place = 0;
    for (uint32_t i = 0; i < dominators->count; i++) {
        uint32_t node = dominators->order[i];
        uint32_t parent = dominators->parent[node];
        uint32_t *place = parent == NONE ? &next_top_place : &next_place[parent];
        sorted[*place] = node;
        next_place[node] = *place + 1;
        *place += length[node];
    }
    memory_free(dominators->order);
    dominators->order = sorted;
    return length;
}

void dominators_free(struct dominators *dominators)
{
    memory_free(dominators->parent);
    memory_free(dominators->order);
    *dominators = (struct dominators){0};
}
