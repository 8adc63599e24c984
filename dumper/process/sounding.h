/* Finding a mapping's resident pages under gVisor, which has no pagemap and allocates each page
 * that is read. smaps tells how many there are, and they are usually at its ends: a buffer's
 * header, the filled part of a list, the top of a stack. So that many are read there. If RSS has
 * not grown, those were the ones, and the rest of the mapping can be left alone. */
#ifndef DUMPER_PROCESS_SOUNDING_H
#define DUMPER_PROCESS_SOUNDING_H

#include "dumper/process/process.h"

/* gVisor allocates all that a mapping has of such an aligned piece at once. Only guesses rest on
 * it.
 */
#define SOUNDING_UNIT (2 * MIB)

struct sounder {
    /* Reads the pages, and returns how much RSS has grown by; or -1 if that can't be told. */
    int64_t (*touch)(const struct sounder *sounder, struct range range);
    const struct source *source; /* the process's */
    double deadline;             /* on clock_now */
};

/* Makes one for a process that is stopped. Returns false on a kernel such as Linux, where reading
 * tells nothing. */
bool sounder_open(struct sounder *sounder, const struct process *process, double deadline);

/* Finds a gap in a mapping that has none of its `resident` bytes, which are then before or after
 * it. Where the first guess is wrong it goes further, and the process grows. Returns false rather
 * than read more than `reach` bytes. */
bool sounder_find_gap(const struct sounder *sounder, struct range mapping, uint64_t resident,
                      bool is_stack, uint64_t reach, struct range *gap);

#endif
