/* How much memory the program may use, where on disk the rest goes, and how many workers it may
 * have. Any thread may draw on a budget. A NULL budget has no limit on memory. */
#ifndef COMMON_BUDGET_H
#define COMMON_BUDGET_H

#include <stdatomic.h>

#include "common/error.h"

#define BUDGET_DIRECTORIES 4

struct budget {
    _Atomic uint64_t limit; /* bytes of memory that may be in use at once; it may be lowered */
    /* Where the rest goes: to the first of these that has room. The unused ones are NULL. */
    const char *directories[BUDGET_DIRECTORIES];
    _Atomic uint64_t used;
    _Atomic uint64_t spilled; /* bytes that have gone to disk */
    unsigned workers;         /* the most, for common/pool.h; 0 is as 1 */
    _Atomic unsigned helpers; /* how many are at work, besides the first */
};

/* Takes `bytes` out of the budget, or returns false if they don't fit. */
bool budget_reserve(struct budget *budget, uint64_t bytes);
/* Takes them out even so, for what is too small to put on disk. */
void budget_charge(struct budget *budget, uint64_t bytes);
void budget_release(struct budget *budget, uint64_t bytes);
/* What could still be reserved. */
uint64_t budget_spare(const struct budget *budget);

/* Adds a directory, which is borrowed, if files can be made there and it is on a disk. */
void budget_offer_directory(struct budget *budget, const char *directory);

static inline bool budget_has_disk(const struct budget *budget)
{
    return budget->directories[0] != NULL;
}

/* Returns the descriptor of a new unlinked file with `bytes` allocated to it, or -1. */
int budget_spill_file(struct budget *budget, uint64_t bytes, struct error *error);

/* A file without a name: in memory while the budget lasts, and otherwise on disk. */
struct budget_file {
    int fd;
    struct budget *budget;
    uint64_t reserved; /* 0 on disk */
};

#define BUDGET_FILE_CLOSED ((struct budget_file){.fd = -1})

/* Makes a file of zeros, `length` long, of which the caller will write at most `bytes`. `name` says
 * what it is for. */
bool budget_file_open(struct budget_file *file, struct budget *budget, const char *name,
                      uint64_t bytes, uint64_t length, struct error *error);
/* Gives up the room of a part that is no longer needed. */
void budget_file_discard(struct budget_file *file, uint64_t offset, uint64_t length);
void budget_file_close(struct budget_file *file);

#endif
