/* Where a thread's C stack is. Its mapping doesn't tell: the kernel joins mappings that touch, so a
 * stack can share one with an allocator's memory, or with other stacks. */
#ifndef DUMPER_DISCOVER_STACKS_H
#define DUMPER_DISCOVER_STACKS_H

#include "dumper/image/image.h"

/* The part that is in use, from the stack pointer up. It is empty if that is in no mapping. */
struct range stack_in_use(const struct image *image, const struct thread_registers *thread);
/* The same with the pages below that deeper calls have touched, in whole pages. */
struct range stack_touched(const struct image *image, const struct thread_registers *thread);

#endif
