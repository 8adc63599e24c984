/* How much of each mapping is resident, from /proc/PID/smaps. The image has the pages that a
 * process wrote; this adds those of files and shared memory, and what it shares with a parent. */
#ifndef DUMPER_TARGET_RESIDENCY_H
#define DUMPER_TARGET_RESIDENCY_H

#include "common/text.h"
#include "dumper/target/ranges.h"

struct residency {
    uint64_t start; /* of the mapping */
    uint64_t end;
    uint64_t resident;
    uint64_t anonymous; /* the part of that which is no file's */
    uint64_t shared;    /* the part that another process has mapped too */
    /* These, and `end`, are not kept in a core. */
    uint64_t private_dirty;
    uint64_t swapped;
    uint64_t proportional; /* resident, with each shared page divided among its users */
    bool mergeable;        /* KSM may share its pages at any time */
};

typedef VEC(struct residency) vec_residency;

/* The entry that has the address, or NULL. */
const struct residency *residency_find(const vec_residency *list, uint64_t address);

/* Four numbers for each mapping that has resident pages, which is how they travel in a core. */
void residency_format(const vec_residency *list, struct text *figures);
void residency_parse(const char *figures, vec_residency *list);

#endif
