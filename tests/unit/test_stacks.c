/* Telling a thread's stack from the rest of its mapping. */
#include "dumper/discover/stacks.h"
#include "tests/unit/mock.h"

static void set_register(arch_registers *registers, uint64_t (*get)(const arch_registers *),
                         uint64_t value)
{
    for (size_t at = 0; at + WORD <= sizeof *registers; at += WORD) {
        arch_registers tried = *registers;
        memcpy((char *)&tried + at, &value, WORD);
        if (get(&tried) == value)
            *registers = tried;
        if (get(registers) == value)
            return;
    }
    fail();
}

static struct thread_registers thread_at(uint64_t stack_pointer, uint64_t thread_pointer)
{
    struct thread_registers thread = {0};
    set_register(&thread.registers, arch_stack_pointer, stack_pointer);
    set_register(&thread.registers, arch_thread_pointer, thread_pointer);
    return thread;
}

static void leave_untouched(struct mock *mock, uint64_t start, uint64_t end)
{
    AUTO_VEC vec_range ranges = {0};
    vec_push(&ranges, (struct range){start, end});
    image_forget_pages(&mock->image, &ranges);
}

TEST(a_stack_reaches_from_its_deepest_call_to_its_threads_descriptor)
{
    CLEANUP(mock_close) struct mock mock;
    mock_open(&mock, "/usr/bin/python3");
    uint64_t top = MOCK_HEAP + 3 * MIB;
    leave_untouched(&mock, MOCK_HEAP + MIB, top - 200 * KIB);
    leave_untouched(&mock, top - 180 * KIB, top - 80 * KIB); /* a buffer that was never filled */
    struct thread_registers thread = thread_at(top - 10000, top - 2304);
    struct range touched = stack_touched(&mock.image, &thread);
    assert_int_equal(touched.start, top - 200 * KIB);
    assert_int_equal(touched.end, top);
    assert_int_equal(stack_in_use(&mock.image, &thread).start, top - 10000 - ARCH_RED_ZONE);
}

TEST(the_main_threads_stack_ends_with_its_mapping_and_a_lost_one_is_empty)
{
    CLEANUP(mock_close) struct mock mock;
    mock_open(&mock, "/usr/bin/python3");
    struct thread_registers thread = thread_at(MOCK_HEAP + 64, MOCK_PROGRAM);
    assert_int_equal(stack_touched(&mock.image, &thread).start, MOCK_HEAP);
    assert_int_equal(stack_touched(&mock.image, &thread).end, MOCK_HEAP_END);
    thread = thread_at(MOCK_NOWHERE, MOCK_PROGRAM);
    assert_int_equal(stack_touched(&mock.image, &thread).end, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_reaches_from_its_deepest_call_to_its_threads_descriptor),
        cmocka_unit_test(the_main_threads_stack_ends_with_its_mapping_and_a_lost_one_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
