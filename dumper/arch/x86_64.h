/* The descriptor of x86-64. arch.h says what each part means. */
#ifndef DUMPER_ARCH_X86_64_H
#define DUMPER_ARCH_X86_64_H

#include <elf.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "x86-64"
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_ADDRESS_BITS 47
#define ARCH_RED_ZONE 128
#define ARCH_MODULE_VECTOR 8

typedef struct user_regs_struct arch_registers;

static inline uint64_t arch_stack_pointer(const arch_registers *registers)
{
    return registers->rsp;
}

/* Here the pthread_t and the thread pointer are one address. */
static inline uint64_t arch_thread_ident(const arch_registers *registers)
{
    return registers->fs_base;
}

static inline uint64_t arch_thread_pointer(uint64_t ident)
{
    return ident;
}

static inline uint64_t arch_static_locals(uint64_t thread_pointer, uint64_t bytes)
{
    return thread_pointer - bytes;
}

#endif
