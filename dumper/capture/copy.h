/* Copying pages of a stopped process into a store, by all workers. */
#ifndef DUMPER_CAPTURE_COPY_H
#define DUMPER_CAPTURE_COPY_H

#include "dumper/capture/store.h"
#include "dumper/process/smaps.h"

/* Pages of one mapping, and their place in the store. */
struct transfer {
    uint64_t start; /* in the store */
    uint64_t end;
    uint64_t address;
    int protection;
    bool was_exclusive; /* the mapping shared nothing, a moment ago */
};

typedef VEC(struct transfer) vec_transfer;

/* Appends transfers for the ranges, each straight after the last, and returns where they end in the
 * store. `residency` is recent, or empty. */
uint64_t copy_plan(const struct mappings *mappings, const vec_residency *residency,
                   const vec_range *ranges, vec_transfer *transfers);

enum copy_result {
    COPY_DONE,
    COPY_LATE,       /* the deadline passed */
    COPY_NO_PROCESS, /* its memory is gone */
    COPY_FAILED,     /* the store could not be written; errno says why */
};

/* Pages that can't be read are left as zeros, and appended to `unreadable` in no order. */
enum copy_result copy_run(const struct process *process, const vec_transfer *transfers,
                          const struct store *store, double deadline, vec_range *unreadable);

#endif
