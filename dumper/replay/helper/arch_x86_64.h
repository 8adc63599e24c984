/* The helper's entry point, system calls and stack switching, for x86-64. */
#ifndef DUMPER_REPLAY_HELPER_ARCH_X86_64_H
#define DUMPER_REPLAY_HELPER_ARCH_X86_64_H

#include <asm/prctl.h>
#include <asm/unistd.h>
#include <linux/audit.h>
#include <stdint.h>

#define ARCH_AUDIT AUDIT_ARCH_X86_64

static inline long arch_syscall(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                uint64_t e, uint64_t f)
{
    register uint64_t r10 __asm__("r10") = d;
    register uint64_t r8 __asm__("r8") = e;
    register uint64_t r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline long arch_set_thread_pointer(uint64_t pointer)
{
    return arch_syscall(__NR_arch_prctl, ARCH_SET_FS, pointer, 0, 0, 0, 0);
}

/* Abandons the current stack, and calls a function that never returns on another. */
static inline _Noreturn void arch_run_on_stack(void (*function)(void), void *top)
{
    __asm__ volatile("mov %1, %%rsp; cld; call *%0" : : "a"(function), "c"(top) : "memory");
    __builtin_unreachable();
}

/* Where a signal handler returns to. */
__attribute__((naked, unused)) static void arch_signal_return(void)
{
    __asm__("mov $15, %eax; syscall"); /* rt_sigreturn */
}

#endif
