/* The pool of workers, and the sort that runs on it. */
#include <pthread.h>
#include <sched.h>

#include "common/pool.h"
#include "tests/unit/unit.h"

#define TASKS 1000

static const unsigned sizes[] = {1, 2, 16};

struct tally {
    struct budget budget;
    _Atomic unsigned runs[TASKS];
    _Atomic unsigned busy;
    _Atomic bool was_exceeded;
    unsigned runs_beside;
    size_t taken;
    bool was_out_of_order;
    pthread_barrier_t barrier;
};

static void count_run(void *context, size_t index)
{
    struct tally *tally = context;
    if (++tally->busy > tally->budget.workers)
        tally->was_exceeded = true;
    sched_yield();
    tally->runs[index]++;
    tally->busy--;
}

static void hand_out_more(void *context, size_t index)
{
    (void)index;
    pool_run(&((struct tally *)context)->budget, 0, TASKS, count_run, context);
}

TEST(each_task_runs_once_and_nested_work_gets_no_more_workers)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct tally tally = {.budget = {UINT64_MAX, .workers = sizes[i]}};
        pool_run(&tally.budget, 0, 5, hand_out_more, &tally);
        for (size_t task = 0; task < TASKS; task++)
            assert_int_equal(tally.runs[task], 5);
        assert_false(tally.was_exceeded);
        assert_int_equal(tally.budget.helpers, 0);
    }
}

static void meet(void *context, size_t index)
{
    struct tally *tally = context;
    pthread_barrier_wait(&tally->barrier);
    tally->runs[index]++;
}

TEST(all_workers_are_at_work_at_once)
{
    struct tally tally = {.budget = {UINT64_MAX, .workers = 16}};
    pthread_barrier_init(&tally.barrier, NULL, 16);
    pool_run(&tally.budget, 0, 16, meet, &tally);
    pthread_barrier_destroy(&tally.barrier);
    assert_int_equal(tally.runs[15], 1);
}

TEST(a_small_budget_has_fewer_workers)
{
    assert_int_equal(pool_size(NULL, 0), 1);
    assert_int_equal(pool_size(&(struct budget){0, .workers = 16}, MIB), 2);
    assert_in_range(pool_size(&(struct budget){64 * MIB, .workers = 16}, 4 * MIB), 3, 8);
    assert_int_equal(pool_size(&(struct budget){GIB, .workers = 16}, 4 * MIB), 16);
    assert_int_equal(pool_size(&(struct budget){UINT64_MAX, .workers = 500}, 0), POOL_MOST_WORKERS);
}

static void *make(void *context, size_t index)
{
    struct tally *tally = context;
    if (++tally->busy > 4 && tally->budget.limit < GIB)
        tally->was_exceeded = true;
    for (size_t turn = 0; turn < index % 7; turn++)
        sched_yield();
    return &tally->runs[index];
}

static void take(void *context, void *result)
{
    struct tally *tally = context;
    tally->was_out_of_order |= result != (void *)&tally->runs[tally->taken++];
    tally->busy--;
}

static void work_beside(void *context)
{
    ((struct tally *)context)->runs_beside++;
}

TEST(results_are_taken_in_order_and_only_so_many_wait_as_there_is_room_for)
{
    const struct pool_sequence sequence = {TASKS, MIB, make, take, work_beside};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        struct tally tally = {.budget = {i % 2 ? 8 * MIB : GIB, .workers = sizes[i / 2]}};
        pool_run_sequence(&tally.budget, &sequence, &tally);
        assert_int_equal(tally.taken, TASKS);
        assert_int_equal(tally.runs_beside, 1);
        assert_false(tally.was_out_of_order);
        assert_false(tally.was_exceeded);
    }
}

TEST(a_sort_gives_the_same_order_of_equal_items_with_any_number)
{
    struct pair {
        uint64_t key, place;
    };
    AUTO_VEC VEC(struct pair) first = {0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct budget budget = {UINT64_MAX, .workers = sizes[i]};
        AUTO_VEC VEC(struct pair) pairs = {.budget = &budget};
        uint64_t seed = 1;
        for (uint64_t place = 0; place < 333333; place++)
            vec_push(&pairs, (struct pair){random_below(&seed, 1000), place});
        vec_sort(&pairs, compare_u64);
        for (size_t at = 1; at < pairs.count; at++)
            assert_true(pairs.items[at - 1].key <= pairs.items[at].key);
        if (i == 0)
            vec_append(&first, &pairs);
        assert_memory_equal(pairs.items, first.items, first.count * sizeof *first.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_nested_work_gets_no_more_workers),
        cmocka_unit_test(all_workers_are_at_work_at_once),
        cmocka_unit_test(a_small_budget_has_fewer_workers),
        cmocka_unit_test(results_are_taken_in_order_and_only_so_many_wait_as_there_is_room_for),
        cmocka_unit_test(a_sort_gives_the_same_order_of_equal_items_with_any_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
