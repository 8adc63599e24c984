/* Allocation. Small things come from malloc. Everything that grows with the target's heap comes
 * from a budget: memory while that lasts, then an unlinked file on a real disk.
 *
 * No function here returns NULL. When neither memory nor disk is left, the program ends with a
 * message and status 1. That is safe at any point: the kernel resumes a paused target when its
 * tracer ends, and unfinished files have no name. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include "common/budget.h"

#define MEMORY_POPULATE_WRITE 23 /* MADV_POPULATE_WRITE, of Linux 5.14 */

/* Returns `count` zeroed items. With a NULL budget there is no limit. */
void *memory_allocate(struct budget *budget, size_t count, size_t item_size);
/* Like realloc, for a block of memory_allocate or NULL. New bytes are not zeroed. */
void *memory_resize(struct budget *budget, void *block, size_t count, size_t item_size);
void memory_free(void *block);
/* For a new block of which only a few places will be written. */
void memory_use_sparsely(void *block);
/* For CLEANUP: takes the address of a pointer to a block. */
void memory_cleanup(void *pointer_address);
char *memory_copy_string(const char *string);

/* Ends the program as described above. For libraries whose own allocation failed. */
_Noreturn void memory_exhausted(void);
/* The same with a message of the caller's. Any thread may call it. */
_Noreturn void memory_give_up(const struct error *error);

#define NEW_ARRAY(budget, type, count) ((type *)memory_allocate(budget, count, sizeof(type)))
#define AUTO_FREE CLEANUP(memory_cleanup)

#endif
