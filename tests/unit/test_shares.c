/* The common holders of shared bytes, against a plain climb of the dominator tree. */
#include "common/graph/shares.h"
#include "tests/unit/unit.h"

#define NODES 60
#define FIRST_GARBAGE 50

static uint32_t common_dominator(const uint32_t *parent, uint32_t one, uint32_t other)
{
    while (one != other && one != NONE && other != NONE) {
        if (one > other)
            one = parent[one];
        else
            other = parent[other];
    }
    return one == other ? one : NONE;
}

/* Paths reach the nodes in the order of their ids. Garbage is dominated only by garbage. */
static void make_forest(struct dominators *dominators, uint64_t *seed)
{
    *dominators = (struct dominators){NEW_ARRAY(NULL, uint32_t, NODES),
                                      NEW_ARRAY(NULL, uint32_t, NODES), .count = NODES};
    for (uint32_t node = 0; node < NODES; node++) {
        uint32_t first = node >= FIRST_GARBAGE ? FIRST_GARBAGE : 0;
        dominators->order[node] = node;
        dominators->parent[node] = node == first || random_below(seed, 25) == 0
                                       ? NONE
                                       : first + random_below(seed, node - first);
    }
}

/* Returns the nodes that use the new share, as bits. `users_of` has those of the earlier ones. */
static uint64_t add_share(struct shares *shares, const uint64_t *users_of, uint64_t *seed)
{
    uint64_t users = 0;
    uint32_t earlier = (uint32_t)shares->list.count;
    vec_push(&shares->list, (struct share){.first_user = shares->users.count, .user_count = 2});
    for (int i = 0; i < 2; i++) {
        uint32_t user = random_below(seed, NODES + earlier);
        vec_push(&shares->users, user);
        users |= user < NODES ? (uint64_t)1 << user : users_of[user - NODES];
    }
    return users;
}

TEST(a_share_goes_to_the_nearest_dominator_of_its_live_users)
{
    for (uint64_t round = 0, seed = 0; round < 100; round++) {
        CLEANUP(dominators_free) struct dominators dominators;
        make_forest(&dominators, &seed);
        AUTO_FREE uint32_t *lengths = dominators_sort_by_subtree(&dominators, NODES, NULL);
        CLEANUP(shares_free) struct shares shares = {0};
        uint64_t users_of[40];
        for (size_t i = 0; i < COUNT_OF(users_of); i++)
            users_of[i] = add_share(&shares, users_of, &seed);
        uint32_t order[NODES];
        for (uint32_t node = 0; node < NODES; node++)
            order[node] = node;
        shares_resolve(&shares,
                       &(struct shares_input){NODES, &dominators, lengths, order, FIRST_GARBAGE},
                       NULL);

        for (size_t i = 0; i < COUNT_OF(users_of); i++) {
            uint64_t live = users_of[i] & (((uint64_t)1 << FIRST_GARBAGE) - 1);
            uint64_t users = live != 0 ? live : users_of[i];
            uint32_t expected = (uint32_t)__builtin_ctzll(users);
            assert_int_equal(shares.list.items[i].example, expected);
            for (uint32_t node = 0; node < NODES; node++)
                if (users >> node & 1)
                    expected = common_dominator(dominators.parent, expected, node);
            assert_int_equal(shares.list.items[i].dominator, expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_goes_to_the_nearest_dominator_of_its_live_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
