/* Which pages of a process hold data of its own: those that it has written, in memory or in swap.
 * The rest are zeros or a file's, and reading them would only make the process bigger. */
#ifndef DUMPER_PROCESS_PAGEMAP_H
#define DUMPER_PROCESS_PAGEMAP_H

#include "dumper/process/smaps.h"

enum page_state {
    PAGE_ABSENT,
    PAGE_GUARD, /* any access faults, as at the foot of a thread's stack from glibc 2.42 */
    PAGE_SWAPPED,
    PAGE_FILE,
    PAGE_SHARED,    /* another process's too, or the page of zeros */
    PAGE_EXCLUSIVE, /* before Linux 6.11, a huge page is called so if its first small one is */
};

#define PAGEMAP_MOST_STATES 4096

/* The states of at most PAGEMAP_MOST_STATES of the kernel's pages. Returns false if there is no
 * pagemap. */
bool pagemap_read_states(const struct process *process, uint64_t address, size_t count,
                         enum page_state *states);

struct pages {
    vec_range written; /* in address order */
    vec_range swapped; /* the part of that which is in swap */
    /* The part that only looks so, in a process with nothing in swap: the kernel is moving those
     * pages, as when it compacts memory, or they are unmarked guards. */
    vec_range moving;
    /* The part that may have been only read: before Linux 6.7, the kernel's one page of zeros looks
     * like a page that is shared with a parent. */
    vec_range doubtful;
};

struct pagemap_query {
    bool may_scan;   /* with PAGEMAP_SCAN, where the kernel has it */
    double deadline; /* on clock_now */
    /* The written pages as they were a moment ago, if the process is stopped now; or NULL. They
     * shorten the search, and don't change its result. */
    const vec_range *earlier;
};

/* Replaces `pages` with those of the process's private mappings. Returns false if the deadline
 * passed, or the pagemap could not be read. */
bool pagemap_read(const struct process *process, const struct pagemap_query *query,
                  struct pages *pages);
/* Sets `moving`, given the bytes that the kernel counts as being in swap. */
void pages_find_moving(struct pages *pages, uint64_t swap);
void pages_free(struct pages *pages);

/* Appends those of the written pages that are in memory, and that no other process maps. It reads
 * the entries only of the mappings that `residency` has seen to share some. */
void pagemap_find_exclusive(const struct process *process, const struct pages *pages,
                            const vec_residency *residency, vec_range *exclusive);

/* How many of its anonymous bytes are in huge pages, or 0 if the kernel can't tell at little cost.
 */
uint64_t pagemap_count_huge(const struct process *process);

/* The two ways of reading, which append to `pages`. */
bool pagemap_can_scan(const struct process *process);
bool pagemap_scan(const struct process *process, double deadline, struct pages *pages);
bool pagemap_walk(const struct process *process, const struct pagemap_query *query,
                  struct pages *pages);
void pages_add(struct pages *pages, uint64_t start, uint64_t end, bool swapped);

#endif
