/* Dominators and components against brute force, and how the work scales on the worst shapes. */
#include "common/graph/dominators.h"
#include "tests/unit/unit.h"

#define MAX_NODES 40

struct builder {
    vec_u32 first;
    vec_u32 target;
    VEC(uint8_t) form;
};

static void add_node(struct builder *builder)
{
    vec_push(&builder->first, (uint32_t)builder->target.count);
}

/* From the node that was added last. */
static void add_edge(struct builder *builder, uint32_t target, enum edge_kind kind)
{
    vec_push(&builder->target, target);
    vec_push(&builder->form, (uint8_t)kind);
}

static struct graph finish(struct builder *builder)
{
    add_node(builder);
    return (struct graph){(uint32_t)builder->first.count - 1, builder->first.items,
                          builder->target.items, builder->form.items,
                          NEW_ARRAY(NULL, uint32_t, builder->target.count)};
}

static struct graph random_graph(uint64_t *seed)
{
    struct builder builder = {0};
    uint32_t count = 1 + random_below(seed, MAX_NODES);
    uint32_t degree = 2 + random_below(seed, 4);
    for (uint32_t node = 0; node < count; node++) {
        add_node(&builder);
        for (uint32_t left = random_below(seed, degree); left > 0; left--) {
            /* Edges to near neighbours make deep trees. */
            uint32_t step = random_below(seed, random_below(seed, 2) ? count : 3);
            add_edge(&builder, (node + step) % count, (enum edge_kind)random_below(seed, 5));
        }
    }
    return finish(&builder);
}

static uint64_t bit(uint32_t node)
{
    return (uint64_t)1 << node;
}

/* The set of nodes that a set keeps alive, when the nodes of `without` are gone. */
static uint64_t reach(const struct graph *graph, uint64_t from, uint64_t without)
{
    uint64_t reached = from & ~without;
    for (uint64_t before = 0; before != reached;) {
        before = reached;
        for (uint32_t node = 0; node < graph->node_count; node++)
            for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++)
                if ((reached & bit(node)) && edge_kind_of(graph->form[edge]) != EDGE_WEAK)
                    reached |= bit(graph->target[edge]) & ~without;
    }
    return reached;
}

static uint64_t random_roots(uint64_t *seed, uint32_t node_count, uint64_t avoided, vec_u32 *roots)
{
    uint64_t set = 0;
    for (uint32_t left = 1 + random_below(seed, 3); left > 0; left--) {
        uint32_t node = random_below(seed, node_count);
        if (!(avoided & bit(node))) {
            vec_push(roots, node);
            set |= bit(node);
        }
    }
    return set;
}

static struct dominators solve(const struct graph *graph, const vec_u32 *roots, const vec_u32 *late)
{
    struct graph reverse;
    struct dominators dominators;
    graph_reverse(graph, NULL, &reverse);
    dominators_compute(graph, &reverse, roots, late, NULL, &dominators);
    graph_free(&reverse);
    return dominators;
}

static void check_against_brute_force(const struct graph *graph, uint64_t *seed)
{
    AUTO_VEC vec_u32 roots = {0};
    AUTO_VEC vec_u32 late_roots = {0};
    uint64_t early = random_roots(seed, graph->node_count, 0, &roots);
    uint64_t alive = reach(graph, early, 0);
    uint64_t late = random_roots(seed, graph->node_count, alive, &late_roots);
    uint64_t rest = reach(graph, late, alive);
    struct dominators dominators = solve(graph, &roots, &late_roots);
    assert_int_equal(dominators.count, __builtin_popcountll(alive | rest));

    /* With one bit for a size, a retained size is the set of the nodes dominated. */
    uint64_t size[MAX_NODES];
    for (uint32_t node = 0; node < graph->node_count; node++)
        size[node] = bit(node);
    AUTO_FREE uint64_t *retained = dominators_retained(&dominators, size, graph->node_count, NULL);
    AUTO_FREE uint32_t *run = dominators_sort_by_subtree(&dominators, graph->node_count, NULL);
    for (uint32_t at = 0; at < dominators.count; at++) {
        uint32_t node = dominators.order[at];
        uint64_t freed = alive & bit(node) ? alive & ~reach(graph, early, bit(node))
                                           : rest & ~reach(graph, late, alive | bit(node));
        assert_int_equal(retained[node], freed);
        uint64_t subtree = 0;
        for (uint32_t i = 0; i < run[node]; i++)
            subtree |= bit(dominators.order[at + i]);
        assert_int_equal(subtree, freed);
    }
    dominators_free(&dominators);
}

TEST(a_node_dominates_what_is_freed_without_it)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct graph graph = random_graph(&seed);
        check_against_brute_force(&graph, &seed);
        graph_free(&graph);
    }
}

TEST(nodes_share_a_component_if_each_reaches_the_other)
{
    uint64_t seed = 2;
    const bool none[MAX_NODES] = {0};
    for (int round = 0; round < 500; round++) {
        struct graph graph = random_graph(&seed);
        AUTO_FREE uint32_t *component = graph_components(&graph, none, NULL);
        uint64_t from[MAX_NODES];
        for (uint32_t a = 0; a < graph.node_count; a++) {
            from[a] = reach(&graph, bit(a), 0);
            for (uint32_t b = 0; b < a; b++)
                assert_int_equal(component[a] == component[b],
                                 (from[a] & bit(b)) && (from[b] & bit(a)));
        }
        graph_free(&graph);
    }
}

TEST(entries_reach_everything_and_none_reaches_another)
{
    uint64_t seed = 3;
    const bool none[MAX_NODES] = {0};
    for (int round = 0; round < 500; round++) {
        struct graph graph = random_graph(&seed);
        AUTO_VEC vec_u32 entries = {0};
        graph_find_entries(&graph, none, NULL, &entries);
        uint64_t set = 0;
        vec_each (entry, &entries)
            set |= bit(*entry);
        assert_int_equal(reach(&graph, set, 0), bit(graph.node_count) - 1);
        vec_each (entry, &entries)
            assert_int_equal(reach(&graph, bit(*entry), 0) & set, bit(*entry));
        graph_free(&graph);
    }
}

static struct dominators solve_from_first(struct builder *builder)
{
    struct graph graph = finish(builder);
    AUTO_VEC vec_u32 roots = {0};
    vec_push(&roots, 0);
    struct dominators dominators = solve(&graph, &roots, &(vec_u32){0});
    graph_free(&graph);
    return dominators;
}

/* Recursion this deep would overflow any stack. */
TEST(a_doubly_linked_chain_of_ten_million_takes_linear_work)
{
    const uint32_t length = 10000000;
    struct builder builder = {0};
    for (uint32_t node = 0; node < length; node++) {
        add_node(&builder);
        add_edge(&builder, MIN(node + 1, length - 1), EDGE_STRONG);
        add_edge(&builder, node - (node > 0), EDGE_STRONG);
    }
    struct dominators dominators = solve_from_first(&builder);
    uint32_t wrong = 0;
    for (uint32_t node = 1; node < length; node++)
        wrong += dominators.parent[node] != node - 1;
    assert_int_equal(wrong, 0);
    assert_in_range(dominators.steps, 0, (uint64_t)length * 4);
    dominators_free(&dominators);
}

/* A cache is a chain of links, and a table that has each link's payload too. */
static uint64_t steps_for_lru_cache(uint32_t entries)
{
    struct builder builder = {0};
    const uint32_t table = 2 * entries + 1;
    add_node(&builder);
    add_edge(&builder, 1, EDGE_STRONG);
    add_edge(&builder, table, EDGE_STRONG);
    for (uint32_t link = 1; link < table; link += 2) {
        add_node(&builder);
        add_edge(&builder, link + 1, EDGE_STRONG);
        if (link + 2 < table)
            add_edge(&builder, link + 2, EDGE_STRONG);
        add_node(&builder);
    }
    add_node(&builder);
    for (uint32_t payload = 2; payload < table; payload += 2)
        add_edge(&builder, payload, EDGE_STRONG);
    struct dominators dominators = solve_from_first(&builder);
    for (uint32_t payload = 2; payload < table; payload += 2)
        assert_int_equal(dominators.parent[payload], 0);
    uint64_t steps = dominators.steps;
    dominators_free(&dominators);
    return steps;
}

TEST(an_lru_cache_takes_near_linear_work)
{
    uint64_t small = steps_for_lru_cache(10000);
    /* A hundred times the entries. Quadratic work would be ten thousand times the steps. */
    assert_in_range(steps_for_lru_cache(1000000), small * 50, small * 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_what_is_freed_without_it),
        cmocka_unit_test(nodes_share_a_component_if_each_reaches_the_other),
        cmocka_unit_test(entries_reach_everything_and_none_reaches_another),
        cmocka_unit_test(a_doubly_linked_chain_of_ten_million_takes_linear_work),
        cmocka_unit_test(an_lru_cache_takes_near_linear_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
