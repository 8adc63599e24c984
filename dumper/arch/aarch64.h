/* The descriptor of aarch64. arch.h says what each part means. */
#ifndef DUMPER_ARCH_AARCH64_H
#define DUMPER_ARCH_AARCH64_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "aarch64"
#define ARCH_ELF_MACHINE EM_AARCH64
#define ARCH_ADDRESS_BITS 52
#define ARCH_TAG_MASK ((uint64_t)0xff << 56)
#define ARCH_RED_ZONE 0
#define ARCH_MODULE_VECTOR 0
/* It is the size of the library's `struct pthread`: about 1,850 bytes in glibc, and 200 in musl. */
#define ARCH_MOST_THREAD_BYTES 4096
#define ARCH_TRAPS_BEFORE_WRITE true
#define ARCH_BREAKPOINT_BYTES 4
#define ARCH_READS_CODE false

#define AARCH64_NOTE_TAG_CONTROL 0x409 /* NT_ARM_TAGGED_ADDR_CTRL, of Linux 5.10 */
#define AARCH64_TAGS_ENABLED 1

typedef struct {
    struct user_regs_struct general;
    uint64_t thread_pointer;
    uint64_t tag_control;
} arch_registers;

#define ARCH_REGISTER_SETS                                                                         \
    {NT_PRSTATUS, offsetof(arch_registers, general), sizeof(struct user_regs_struct)},             \
        {NT_ARM_TLS, offsetof(arch_registers, thread_pointer), sizeof(uint64_t)},                  \
    {                                                                                              \
        AARCH64_NOTE_TAG_CONTROL, offsetof(arch_registers, tag_control), sizeof(uint64_t)          \
    }

static inline uint64_t arch_stack_pointer(const arch_registers *registers)
{
    return registers->general.sp;
}

static inline uint64_t arch_thread_pointer(const arch_registers *registers)
{
    return registers->thread_pointer;
}

static inline bool arch_tags_pointers(const arch_registers *registers)
{
    return (registers->tag_control & AARCH64_TAGS_ENABLED) != 0;
}

static inline uint64_t arch_static_locals(uint64_t thread_pointer, uint64_t bytes)
{
    (void)bytes;
    return thread_pointer;
}

#endif
