/* The helper's system calls and stack switching, for aarch64. */
#ifndef DUMPER_REPLAY_HELPER_ARCH_AARCH64_H
#define DUMPER_REPLAY_HELPER_ARCH_AARCH64_H

#include <asm/unistd.h>
#include <linux/audit.h>
#include <stdint.h>

#define ARCH_AUDIT AUDIT_ARCH_AARCH64

static inline long arch_syscall(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                uint64_t e, uint64_t f)
{
    register long x8 __asm__("x8") = number;
    register uint64_t x0 __asm__("x0") = a;
    register uint64_t x1 __asm__("x1") = b;
    register uint64_t x2 __asm__("x2") = c;
    register uint64_t x3 __asm__("x3") = d;
    register uint64_t x4 __asm__("x4") = e;
    register uint64_t x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return (long)x0;
}

static inline long arch_set_thread_pointer(uint64_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer));
    return 0;
}

/* Abandons the current stack, and calls a function that never returns on another. */
static inline _Noreturn void arch_run_on_stack(void (*function)(void), void *top)
{
    __asm__ volatile("mov sp, %1; blr %0" : : "r"(function), "r"(top) : "memory");
    __builtin_unreachable();
}

/* Where a signal handler returns to. It must leave the stack pointer alone, and gcc has no `naked`
 * functions here. */
__attribute__((visibility("hidden"))) void arch_signal_return(void);
__asm__(".pushsection .text; .balign 4; .weak arch_signal_return; .hidden arch_signal_return\n"
        "arch_signal_return: mov x8, 139; svc 0\n" /* rt_sigreturn */
        ".popsection");

#endif
