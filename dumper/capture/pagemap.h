/* Which pages of a process hold data of its own: those that it has written, in memory or in swap.
 * The rest are zeros or a file's, and reading them would only make the process bigger. */
#ifndef DUMPER_CAPTURE_PAGEMAP_H
#define DUMPER_CAPTURE_PAGEMAP_H

#include "dumper/capture/process.h"

struct pages {
    vec_range written; /* in address order */
    vec_range swapped; /* the part of that which is in swap */
};

/* Replaces `pages` with those of the process's private mappings. Where the kernel doesn't tell,
 * every page of a writable mapping counts. `may_scan` allows the fast PAGEMAP_SCAN. */
void pagemap_read(const struct process *process, bool may_scan, struct pages *pages);
void pages_free(struct pages *pages);

#endif
