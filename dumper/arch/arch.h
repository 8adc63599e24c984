/* All that depends on the processor, outside the replay helper. A program is built for one, and has
 * its descriptor: a header that defines the following.
 *
 *   ARCH_NAME, ARCH_ELF_MACHINE    how messages and ELF files name it
 *   ARCH_ADDRESS_BITS              no address of a process has more
 *   ARCH_TAG_MASK                  the bits of a pointer that the processor ignores
 *   ARCH_RED_ZONE                  how far below the stack pointer a function may keep data
 *   ARCH_MODULE_VECTOR             the offset from the thread pointer of the word that leads to
 *                                  each module's block of thread-local variables
 *   ARCH_MOST_THREAD_BYTES         how far above its pthread_t, by which Python knows a thread,
 *                                  a C library may put the thread pointer
 *   ARCH_TRAPS_BEFORE_WRITE        whether a watchpoint traps while the word still has its old
 * value ARCH_BREAKPOINT_BYTES          the length that perf wants for a breakpoint on an
 * instruction ARCH_READS_CODE                whether its machine_code.c can arch_registers a
 * thread's registers ARCH_REGISTER_SETS             where each note goes in those: NT_PRSTATUS, and
 * then any others arch_stack_pointer             from those registers arch_thread_pointer the same
 * for the base of thread-local storage; 0 if unknown arch_tags_pointers             whether the
 * thread has asked to use the bits of ARCH_TAG_MASK arch_static_locals             the start of the
 * `bytes` beside a thread pointer in which the program's and its libraries' thread-local variables
 * are
 *
 * Another processor needs such a header, its flags and names in a .cmake file beside that, a folder
 * with its machine_code.c, its thread pointer in watch/bpf/hits.c, its own replay/helper/arch_*.h,
 * and its rows in cpython/layout/processors.def. */
#ifndef DUMPER_ARCH_ARCH_H
#define DUMPER_ARCH_ARCH_H

#include "common/base.h"

/* Registers that ptrace gives, and a core keeps, under one number. */
struct register_set {
    uint32_t note;
    size_t offset; /* in arch_registers */
    size_t size;
};

#if defined(__x86_64__)
#include "dumper/arch/x86_64.h"
#elif defined(__aarch64__)
#include "dumper/arch/aarch64.h"
#else
#error "dumper/arch has no descriptor for this processor"
#endif

/* The granule of an image, which is the smallest page that any kernel has. The target's own page is
 * its source's `page_size`. */
#define PAGE_BITS 12
#define PAGE_BYTES ((uint64_t)1 << PAGE_BITS)
#define LARGEST_PAGE_BYTES (64 * KIB)
#define WORD ((uint64_t)8)

#endif
