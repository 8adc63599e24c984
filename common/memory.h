/* Allocation. Small things come from malloc. Everything that grows with the target's heap comes
 * from a budget: memory while that lasts, then an unlinked file on a real disk.
 *
 * No function here returns NULL. When neither memory nor disk is left, the program ends with a
 * message and status 1. That is safe at any point: the kernel resumes a paused target when its
 * tracer ends, and unfinished files have no name. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stdatomic.h>

#include "common/error.h"

#define MEMORY_POPULATE_WRITE 23 /* MADV_POPULATE_WRITE, of Linux 5.14 */

struct budget {
    uint64_t limit;        /* bytes of memory that may be in use at once */
    const char *directory; /* where the rest goes; NULL if there is no disk for it */
    _Atomic uint64_t used;
    _Atomic uint64_t spilled; /* bytes that have gone to disk */
};

/* Takes `bytes` out of the budget, or returns false if they don't fit. */
bool budget_reserve(struct budget *budget, uint64_t bytes);
void budget_release(struct budget *budget, uint64_t bytes);
/* Returns the descriptor of a new unlinked file with `bytes` allocated to it, or -1. */
int budget_spill_file(struct budget *budget, uint64_t bytes, struct error *error);

/* Returns `count` zeroed items. With a NULL budget there is no limit. */
void *memory_allocate(struct budget *budget, size_t count, size_t item_size);
/* Like realloc, for a block of memory_allocate or NULL. New bytes are not zeroed. */
void *memory_resize(struct budget *budget, void *block, size_t count, size_t item_size);
void memory_free(void *block);
/* Makes the pages of blocks resident, all from their starts on, while another thread fills them. */
void memory_fault_in(void *const *blocks, size_t count);
/* For CLEANUP: takes the address of a pointer to a block. */
void memory_cleanup(void *pointer_address);
char *memory_copy_string(const char *string);

/* Ends the program as described above. For libraries whose own allocation failed. */
_Noreturn void memory_exhausted(void);

#define NEW_ARRAY(budget, type, count) ((type *)memory_allocate(budget, count, sizeof(type)))
#define AUTO_FREE CLEANUP(memory_cleanup)

#endif
