/* What depends on the processor, outside the replay helper. This is x86-64. */
#ifndef DUMPER_ARCH_ARCH_H
#define DUMPER_ARCH_ARCH_H

#include <elf.h>
#include <sys/user.h>

#include "common/base.h"

#ifndef __x86_64__
#error "only x86-64 is supported"
#endif

#define ARCH_NAME "x86-64"
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_ADDRESS_BITS 47
#define PAGE_BITS 12
#define PAGE_BYTES ((uint64_t)1 << PAGE_BITS)
#define WORD ((uint64_t)8)

/* The general registers, as NT_PRSTATUS has them. */
typedef struct user_regs_struct arch_registers;

static inline uint64_t arch_stack_pointer(const arch_registers *registers)
{
    return registers->rsp;
}

/* The base of thread-local storage, which is also the thread's pthread_t. */
static inline uint64_t arch_thread_pointer(const arch_registers *registers)
{
    return registers->fs_base;
}

#endif
