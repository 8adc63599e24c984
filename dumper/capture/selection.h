/* Choosing the pages to copy: those that the process has written, as far as reading them can't push
 * it over a limit. A page in swap is brought back by a read, at the process's expense. So may an
 * untouched one be, where no pagemap tells which those are. */
#ifndef DUMPER_CAPTURE_SELECTION_H
#define DUMPER_CAPTURE_SELECTION_H

#include "dumper/process/freeze.h"
#include "dumper/process/pagemap.h"
#include "dumper/process/sounding.h"

/* Bytes that the process has written, and that are not in the copy. */
struct omissions {
    uint64_t swapped;   /* there was no room to bring them back */
    uint64_t scattered; /* they are among too many untouched pages, and there is no pagemap */
};

struct selection {
    struct pages pages; /* `written` is what to copy */
    struct omissions omitted;
    uint64_t growth; /* the most that copying it adds to the process's memory */
};

/* Makes the selection anew. `allowance` is how far the process may grow. `freeze` is NULL while it
 * runs, and the result is then an estimate. If the freeze's deadline passes, it fails and leaves
 * the error to freeze_run. */
bool selection_make(struct selection *selection, const struct process *process, uint64_t allowance,
                    const struct freeze *freeze, struct error *error);

/* What is known of a process without its pagemap. */
struct blind_view {
    const struct mappings *mappings;
    const vec_residency *residency;
    const vec_u64 *stack_pointers; /* sorted */
    uint64_t page_size;
    bool has_zero_page; /* the kernel is known not to allocate a page that is only read */
    const struct sounder *sounder; /* or NULL */
};

/* The same from that alone, into an empty selection. */
void selection_make_blindly(struct selection *selection, const struct blind_view *view,
                            uint64_t allowance);

static inline uint64_t omissions_total(const struct omissions *omitted)
{
    return omitted->swapped + omitted->scattered;
}

/* Appends a sentence on each kind of omission that there is. */
void omissions_describe(const struct omissions *omitted, struct text *text);

#endif
