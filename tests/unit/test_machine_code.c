/* Following `if (tracing) trace(object, event)` in code that the assembler makes. */
#include "dumper/arch/machine_code.h"
#include "tests/unit/unit.h"

#if ARCH_READS_CODE

/* Places in the kernel's pt_regs. */
enum {
    RBP = 4,
    RBX = 5,
    RDI = 14,
    RSP = 19,
    REGISTERS = 21,
};

__asm__(".pushsection .data\n"
        "tracing: .quad 0\n"
        "table_entry: .quad tracing - 4\n"
        ".fill 32\n"

        "cmpl $0, tracing(%rip)\n"
        "compared: jne 1f\n ret\n"
        "1: mov %rbx, %rdi\n call 2f\n 2:\n"

        "mov tracing(%rip), %r8\n"
        "spilled: movq $1, (%rbx)\n test %r8, %r8\n je 1f\n"
        "mov %rax, 8(%rsp)\n mov 16(%rsp), %rax\n xor %esi, %esi\n lea 16(%rax), %rdi\n"
        "call *%r8\n 1: ret\n"

        "mov tracing(%rip), %rax\n"
        "reloaded: test %rax, %rax\n je 1f\n"
        "mov %rbp, 8(%rsp)\n mov $1, %esi\n mov 8(%rsp), %rdi\n jmp *%rax\n 1: ret\n"

        "mov tracing(%rip), %eax\n"
        "detoured: test %rbx, %rbx\n jne 1f\n mov %rbx, %rdi\n call 2f\n"
        "1: test %eax, %eax\n jne 2f\n ret\n 2: mov %rbp, %rdi\n call 3f\n 3:\n"

        "mov tracing(%rip), %eax\n"
        "unguarded: cmp $7, %ebx\n jne 1f\n call 1f\n 1: ret\n"

        "mov tracing(%rip), %rax\n"
        "promoted: test %rax, %rax\n jne 1f\n ret\n"
        "1: cmp $0x601070, %rax\n jne 2f\n jmp unguarded\n 2: mov %rbx, %rdi\n jmp *%rax\n"

        "calling: call through_table\n ret\n"
        "through_table: push %rbx\n mov table_entry(%rip), %rax\n mov 4(%rax), %eax\n ret\n"
        ".fill 32\n"
        ".popsection\n");

extern const char tracing[], compared[], spilled[], reloaded[], detoured[], unguarded[], promoted[],
    calling[], through_table[];

static bool read_own(const void *context, uint64_t address, void *bytes, size_t length)
{
    (void)context;
    memcpy(bytes, (const void *)address, length);
    return true;
}

static const struct machine_code own = {read_own, NULL};
static const uint64_t registers[REGISTERS] = {
    [RBP] = 0xb900, [RBX] = 0xb800, [RDI] = 0xd100, [RSP] = 0x7000};
static const uint64_t stack[] = {0x100, 0x200, 0x300};

/* UINT64_MAX if it can't be told. */
static uint64_t argument_at(const char *place, int number, size_t stack_words)
{
    const struct machine_state state = {(uintptr_t)place, registers, stack, stack_words};
    struct formula arguments[2];
    uint64_t value;
    return machine_code_follow_guard(&own, &state, (uintptr_t)tracing, arguments) &&
                   machine_code_evaluate(&arguments[number], &state, &value)
               ? value
               : UINT64_MAX;
}

TEST(the_object_is_in_a_register)
{
    assert_int_equal(argument_at(compared, 0, 3), registers[RBX]);
}

TEST(or_on_the_stack_if_that_was_copied)
{
    assert_int_equal(argument_at(spilled, 0, 3), stack[2] + 16);
    assert_int_equal(argument_at(spilled, 1, 3), 0);
    assert_int_equal(argument_at(spilled, 0, 2), UINT64_MAX);
}

TEST(what_is_stored_after_the_trap_is_not_read_from_before_it)
{
    assert_int_equal(argument_at(reloaded, 0, 3), registers[RBP]);
    assert_int_equal(argument_at(reloaded, 1, 3), 1);
}

TEST(a_branch_on_something_else_does_not_mislead)
{
    assert_int_equal(argument_at(detoured, 0, 3), registers[RBP]);
    assert_int_equal(argument_at(unguarded, 0, 3), UINT64_MAX);
    assert_int_equal(argument_at(promoted, 0, 3), registers[RBX]);
}

TEST(a_word_is_found_through_the_global_offset_table)
{
    const uintptr_t word = (uintptr_t)tracing;
    assert_int_equal(machine_code_first_read(&own, (uintptr_t)through_table, word, word + 8), word);
    assert_int_equal(machine_code_first_read(&own, (uintptr_t)calling, word, word + 8), word);
    assert_int_equal(machine_code_first_read(&own, (uintptr_t)through_table, 16, 32), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_object_is_in_a_register),
        cmocka_unit_test(or_on_the_stack_if_that_was_copied),
        cmocka_unit_test(what_is_stored_after_the_trap_is_not_read_from_before_it),
        cmocka_unit_test(a_branch_on_something_else_does_not_mislead),
        cmocka_unit_test(a_word_is_found_through_the_global_offset_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

TEST(nothing_is_found)
{
    assert_int_equal(machine_code_first_read(NULL, (uintptr_t)nothing_is_found, 0, UINT64_MAX), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
