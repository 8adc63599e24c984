/* The descriptor of x86-64. arch.h says what each part means. */
#ifndef DUMPER_ARCH_X86_64_H
#define DUMPER_ARCH_X86_64_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "x86-64"
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_ADDRESS_BITS 47
#define ARCH_TAG_MASK ((uint64_t)0)
#define ARCH_RED_ZONE 128
#define ARCH_MODULE_VECTOR 8
#define ARCH_MOST_THREAD_BYTES 0
#define ARCH_TRAPS_BEFORE_WRITE false
#define ARCH_BREAKPOINT_BYTES 8
#define ARCH_READS_CODE true

typedef struct user_regs_struct arch_registers;

#define ARCH_REGISTER_SETS                                                                         \
    {                                                                                              \
        NT_PRSTATUS, 0, sizeof(arch_registers)                                                     \
    }

static inline uint64_t arch_stack_pointer(const arch_registers *registers)
{
    return registers->rsp;
}

static inline uint64_t arch_thread_pointer(const arch_registers *registers)
{
    return registers->fs_base;
}

static inline bool arch_tags_pointers(const arch_registers *registers)
{
    (void)registers;
    return false;
}

static inline uint64_t arch_static_locals(uint64_t thread_pointer, uint64_t bytes)
{
    return thread_pointer - bytes;
}

#endif
