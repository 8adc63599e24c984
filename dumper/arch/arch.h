/* All that depends on the processor, outside the replay helper. A program is built for one, and has
 * its descriptor: a header that defines the following.
 *
 *   ARCH_NAME, ARCH_ELF_MACHINE    how messages and ELF files name it
 *   ARCH_ADDRESS_BITS              no address of a process has more
 *   ARCH_RED_ZONE                  how far below the stack pointer a function may keep data
 *   ARCH_MODULE_VECTOR             the offset from the thread pointer of the word that leads to
 *                                  each module's block of thread-local variables
 *   arch_registers                 the general registers, as NT_PRSTATUS has them
 *   arch_stack_pointer             from those registers
 *   arch_thread_ident              the same for the pthread_t, by which Python knows a thread
 *   arch_thread_pointer            the base of thread-local storage, from a pthread_t
 *   arch_static_locals             the start of the `bytes` beside a thread pointer in which the
 *                                  program's and its libraries' thread-local variables are
 *
 * Another processor needs such a header, its flags in a .cmake file beside that, and its own
 * replay/helper/arch_*.h. */
#ifndef DUMPER_ARCH_ARCH_H
#define DUMPER_ARCH_ARCH_H

#include "common/base.h"

#if defined(__x86_64__)
#include "dumper/arch/x86_64.h"
#else
#error "dumper/arch has no descriptor for this processor"
#endif

/* The granule of an image, which is the smallest page that any kernel has. The target's own page is
 * its source's `page_size`. */
#define PAGE_BITS 12
#define PAGE_BYTES ((uint64_t)1 << PAGE_BITS)
#define WORD ((uint64_t)8)

#endif
