/* Which threads are one cause, on stacks that are made by hand. */
#include "dumper/derive/crews.h"
#include "tests/unit/unit.h"

#define OBJECTS 16

static const uint8_t traits[1];

/* Each object refers to something, as a queue does and a number doesn't. */
static void start(struct heap *heap)
{
    heap_init(heap, NULL);
    heap->count = OBJECTS;
    heap->type = NEW_ARRAY(NULL, uint32_t, OBJECTS);
    heap->flags = NEW_ARRAY(NULL, uint8_t, OBJECTS);
    heap->graph.first = NEW_ARRAY(NULL, uint32_t, OBJECTS + 1);
    for (uint32_t id = 0; id <= OBJECTS; id++)
        heap->graph.first[id] = id;
}

static void add_frame(struct heap *heap, uint32_t depth, const char *file, const char *function,
                      uint32_t line)
{
    struct detail detail = {heap_string(heap, function), heap_string(heap, file), line};
    vec_push(&heap->frames, (struct heap_frame){(uint32_t)heap->threads.count - 1, depth,
                                                heap_add_detail(heap, detail)});
}

/* A thread whose function has an object in a variable, and waits at a line for an event. */
static uint32_t add_thread(struct heap *heap, const char *file, const char *function, uint32_t line,
                           uint32_t object)
{
    vec_push(&heap->threads, (struct heap_thread){0});
    add_frame(heap, 0, "/lib/threading.py", "Event.wait", 600);
    add_frame(heap, 1, file, function, line);
    vec_push(&heap->locals, (struct heap_local){(uint32_t)heap->frames.count - 1, 0, object});
    add_frame(heap, 2, "/lib/threading.py", "Thread._bootstrap_inner", 1000);
    return (uint32_t)heap->threads.count - 1;
}

static const char *function_of(const struct heap *heap, uint32_t detail)
{
    return heap_text(heap, heap_detail(heap, detail).name);
}

TEST(threads_that_run_one_function_are_a_crew_wherever_they_wait)
{
    CLEANUP(heap_free) struct heap heap;
    start(&heap);
    uint32_t first = add_thread(&heap, "/app.py", "poll", 7, 0);
    uint32_t twin = add_thread(&heap, "/app.py", "poll", 7, 1);
    uint32_t elsewhere = add_thread(&heap, "/app.py", "poll", 9, 2);
    uint32_t namesake = add_thread(&heap, "/other.py", "poll", 7, 3);
    uint32_t timer = add_thread(&heap, "/lib/threading.py", "Timer.run", 1400, 4);
    AUTO_FREE struct crew_member *members = crews_find(&heap, traits);
    assert_int_equal(members[twin].twin, first);
    assert_int_equal(members[elsewhere].twin, elsewhere);
    assert_int_equal(members[elsewhere].leader, first);
    assert_int_equal(members[namesake].leader, namesake);
    assert_string_equal(function_of(&heap, members[first].waits_at), "poll");
    assert_string_equal(function_of(&heap, members[timer].entry), "Timer.run");
}

TEST(threads_that_share_each_pools_queue_are_a_crew_but_not_those_that_all_share_an_event)
{
    CLEANUP(heap_free) struct heap heap;
    start(&heap);
    const uint32_t event = 10;
    uint32_t handler = NONE;
    uint32_t worker = NONE;
    uint32_t reader = NONE;
    uint32_t writer = NONE;
    for (uint32_t queue = 0; queue < 3; queue++) {
        handler = add_thread(&heap, "/pool.py", "handle", 1, queue);
        worker = add_thread(&heap, "/pool.py", "work", 2, queue);
        add_thread(&heap, "/pool.py", "work", 2, queue);
        reader = add_thread(&heap, "/app.py", "read", 3, event);
        vec_push(&heap.locals, (struct heap_local){(uint32_t)heap.frames.count - 2, 0, event + 1});
        writer = add_thread(&heap, "/app.py", "write", 4, event);
        vec_push(&heap.locals, (struct heap_local){(uint32_t)heap.frames.count - 2, 0, event + 1});
    }
    AUTO_FREE struct crew_member *members = crews_find(&heap, traits);
    assert_int_equal(members[handler].leader, members[worker].leader);
    assert_string_equal(function_of(&heap, members[members[handler].leader].entry), "work");
    assert_int_not_equal(members[reader].leader, members[writer].leader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_run_one_function_are_a_crew_wherever_they_wait),
        cmocka_unit_test(
            threads_that_share_each_pools_queue_are_a_crew_but_not_those_that_all_share_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
